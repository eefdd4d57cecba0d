// What each fault of test/lab/fault-shop.sh must give.

const CAUSES = { service: 'service_failing', ingress: 'ingress_failing', httproute: 'ingress_failing' };

/** `app` is as `shop add` takes it. Its team has its name. */
function ofOne(fault, app, says, more = {}) {
  const [kind, name] = app.split(/[/:]/);
  return {
    fault: `shop-${fault}`,
    app,
    env: { APP: `${kind}/${name}` },
    cause: CAUSES[kind],
    subjects: [`shop/${kind}/${name}`],
    labels: { namespace: 'shop', team: name },
    severity: 'critical',
    says,
    withinS: 45,
    ...more,
  };
}

/** The team of the namespace blog has its label from the Namespace. */
export const BLOG_FAULT = {
  ...ofOne('wrong-target-port', 'service/posts', /^Service blog\/posts has a wrong targetPort: .*8000.*8080/),
  app: undefined,
  env: { APP: 'service/posts', APP_NAMESPACE: 'blog' },
  subjects: ['blog/service/posts'],
  labels: { namespace: 'blog', team: 'editors' },
};

/** Each has an application to itself, so all can be on at once. */
export const OWN_FAULTS = [
  BLOG_FAULT,
  ofOne(
    'wrong-target-port',
    'httproute/number:web',
    /^All of the requests to number\.example fail: Service shop\/number has a wrong targetPort: .*8000.*8080/,
  ),
  ofOne('wrong-target-port-name', 'ingress/name:web', /Service shop\/name has a wrong targetPort: .* named htpp/),
  ofOne('service-missing', 'ingress/lost:web', /lost\.example fail: Service shop\/lost-v2 does not exist/),
  ofOne('port-missing', 'ingress/port:web', /Service shop\/port has no TCP port 80: it has 81/),
  ofOne('no-ready-endpoints', 'service/unready', /shop\/unready has no ready endpoints: none of its 2 pods is Ready/, {
    withinS: 70,
  }),
  ofOne(
    'backend-answers-500',
    'ingress/errors',
    /^Half of the requests to errors\.example fail, all of them through the pod errors-\S+ on w2 .*500/,
  ),
  ofOne(
    'backend-refuses',
    'service/closed',
    /^Half of the requests fail, all of them through the pod closed-\S+ on w2 .*refused/,
  ),
  ofOne('name-servfail', 'service/nameless:web', /nameless\.shop\.svc\.cluster\.local\.? does not resolve.*SERVFAIL/, {
    withinS: 90,
  }),
  ofOne('certificate-expiring', 'ingress/soon:web', /^The certificate of soon\.example expires on /, {
    cause: 'certificate_expiring',
    severity: 'warning',
  }),
  ofOne('certificate-expired', 'ingress/expired:web', /^The certificate of expired\.example expired on /),
  ofOne(
    'policy-locks-out-controller',
    'ingress/guarded',
    /NetworkPolicy shop\/shop-policy-locks-out-controller keeps the controller from the pods of Service shop\/guarded/,
    // The controller's own lost connections show the same policy, if a host agent sees enough of them.
    { mayAlsoGive: 'policy_blocks_traffic shop/shop-policy-locks-out-controller' },
  ),
  // The agents' probes pass. Only the clients' own traffic shows it.
  ofOne('policy-locks-out-clients', 'service/typo', /shop-policy-locks-out-clients/, {
    cause: 'policy_blocks_traffic',
    subjects: ['shop/shop-policy-locks-out-clients'],
    labels: { namespace: 'shop' },
    severity: 'warning',
    withinS: 90,
  }),
];

const ofTheWayIn = (fault, cause, says) => ({
  fault: `shop-${fault}`,
  cause,
  subjects: ['shop/httproute/api', 'shop/ingress/storefront'],
  severity: 'critical',
  says,
  withinS: 45,
});

export const CONTROLLER_FAULT = ofTheWayIn(
  'controller-cannot-connect',
  'ingress_controller_failing',
  /^Half of the requests to (shop|api)\.example fail, all of them through the controller pod controller-\S+ on w2/,
);

export const SHARED_FAULTS = [
  CONTROLLER_FAULT,
  ofTheWayIn('balancer-dead', 'load_balancer_failing', /^All of .* fail: the balancer at 10\.240\.9\.1:\d+ fails/),
  ofTheWayIn('node-port-blocked', 'load_balancer_failing', / fail: NodePort 30(080|443) on w2 fails/),
  // The balancer takes some seconds to leave the nodes out, so the share of failures rises while it is measured.
  ofTheWayIn('health-port-blocked', 'load_balancer_failing', / fail: the health port 30254 on w1 and w2/),
];
