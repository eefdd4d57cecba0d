import { groupsOf } from '../../util/groups.ts';
import { isTroubled, type Observation } from '../../model/observation.ts';
import { listOf } from '../../util/text.ts';
import { ownNode } from '../blame.ts';
import { PARTIAL_HOLD_MS, type Reservation, type Rule, type Verdict } from '../evidence.ts';
import {
  areSound,
  failOnTheirOwn,
  from,
  isApiServer,
  isDown,
  wasLost,
  wentUnanswered,
  workedSince,
} from '../select.ts';
import { lossRate, tally } from '../statistics.ts';
import { testimony } from '../witnesses.ts';
import { addressOf, command, iptablesFor, measurements, onNode, percent } from '../words.ts';

const isApi = (o: Observation): boolean =>
  o.path === 'service_vip' || o.path === 'api_endpoint' || o.path === 'hairpin';
const isBarred = (o: Observation): boolean => wasLost(o) || o.reason === 'refused';

/** Host against pod, on the way to the API servers. */
export const apiUnreachableFromPods: Rule = (evidence, open) => {
  const servers = evidence.observations.some(isApiServer)
    ? open.filter(isApiServer)
    : open.filter((o) => o.path === 'service_vip');
  const connects = servers.filter((o) => o.protocol === 'tcp');
  const hostSeen = from('host', evidence.observations).length > 0;
  const fromHost = (o: Observation): Observation[] =>
    from('host', connects).filter(({ target }) => target === o.target);
  const worksElsewhere = (o: Observation): boolean =>
    hostSeen
      ? fromHost(o).some((host) => host.state === 'up' && host.lost < 2 && workedSince(host, [o]))
      : testimony(evidence, 'api', o.family, o.target).works.length > 0;
  const failing = from('pod', connects).filter((o) => isDown(o) && isBarred(o) && worksElsewhere(o));
  const sample = failing[0];
  if (!sample) return [];
  const { node } = evidence.inventory;
  return [
    {
      cause: 'api_unreachable_from_pods',
      ...ownNode(evidence),
      severity: 'critical',
      // One server alone may be the first sign of something wider.
      holdMs: from('pod', connects).some((o) => o.node !== node && o.state === 'up') ? PARTIAL_HOLD_MS : undefined,
      // Whatever bars the way to an API server often bars its whole node.
      explains: (o) =>
        o.variant === 'pod' &&
        isBarred(o) &&
        (isApi(o) ||
          (o.node !== undefined &&
            o.node !== node &&
            (o.path === 'node_ip' || o.target === `node/${o.node}`) &&
            failing.some((api) => api.node === o.node))),
      summary: `Pods on ${node} cannot reach the API (${listOf(failing.map(({ target }) => target))}), though ${hostSeen ? 'the node itself' : 'other nodes'} can.`,
      evidence: [
        ...measurements(failing),
        ...measurements(from('pod', open).filter((o) => o.path === 'service_vip')),
        ...measurements(fromHost(sample)),
      ],
      next: [
        onNode(
          node,
          `${iptablesFor(sample)} -S FORWARD; nft list ruleset | grep -E "drop|reject"`,
          'a firewall on the node',
        ),
        onNode(node, `${iptablesFor(sample)} -t nat -S POSTROUTING`, 'missing masquerading'),
        'kubectl get networkpolicy -A',
      ],
    },
  ];
};

/** A node's own redirect port, against the same port from anywhere else. */
export const hairpinRedirectMissing: Rule = (evidence, open) => {
  const isRedirect = (o: Observation): boolean => o.path === 'hairpin' || o.role === 'redirect';
  const redirects = open.filter(isRedirect);
  const down = redirects.filter((o) => isDown(o) && isBarred(o));
  return [...groupsOf(down, ({ node }) => node ?? '')].map(([node, failing]): Verdict | Reservation => {
    const sample = failing[0];
    const explains = (o: Observation): boolean => isRedirect(o) && o.node === node && isBarred(o);
    const working = redirects.filter((o) => o.state === 'up' && workedSince(o, failing));
    // The redirect has been taken away everywhere, and `auto` is about to notice.
    if (working.length === 0 && evidence.settings.hairpin !== 'on') return { explains, harmless: true };
    const onlyFromItself = failing.every((o) => o.path === 'hairpin' && o.variant === 'host');
    const apiPort = evidence.observations.find((o) => isApiServer(o) && o.node === node)?.port ?? 443;
    const tables = iptablesFor(sample);
    const rule = command`-d ${sample.address} -p tcp --dport ${sample.port} -j REDIRECT --to-port ${apiPort}`;
    return {
      cause: 'hairpin_redirect_missing',
      subject: node,
      subjectKind: 'node',
      severity: 'critical',
      explains,
      summary: onlyFromItself
        ? `${node} cannot reach the API server on its own port ${sample.port}: the redirect is in PREROUTING, which a node's own traffic skips.`
        : `Port ${sample.port} on ${node} does not lead to the API server: its redirect is missing.`,
      evidence: [
        ...measurements(failing),
        ...measurements(working.toSorted((a, b) => Number(b.node === node) - Number(a.node === node)).slice(0, 2)),
      ],
      next: [
        onNode(node, `${tables} -t nat -S | grep ${sample.port}`),
        onNode(node, `${tables} -t nat -A ${onlyFromItself ? 'OUTPUT' : 'PREROUTING'} ${rule}`, 'the usual mend'),
      ],
    };
  });
};

/** The balancer against its backends, seen from one of them. */
export const loadBalancerHairpin: Rule = (evidence, open) => {
  const { node, controlPlane } = evidence.inventory;
  const isBackend = (name: string): boolean => controlPlane.some((backend) => backend.name === name);
  if (!isBackend(node)) return [];
  const failing = open.filter(
    (o) => isApiServer(o) && !o.node && o.protocol === 'tcp' && isTroubled(o) && wentUnanswered(o),
  );
  const sample = failing[0];
  const direct = open.filter((o) => isApiServer(o) && o.node && o.protocol === 'tcp');
  if (!sample || !failOnTheirOwn(failing, open) || (direct.length > 0 && !areSound(direct, failing))) return [];
  const { works, fails } = testimony(evidence, 'api', sample.family, sample.target);
  const [workersFine, workersFailing] = [
    works.filter((name) => !isBackend(name)),
    fails.filter((name) => !isBackend(name)),
  ];
  if (workersFailing.length > workersFine.length) return [];
  const share = failing.some(isDown) ? 'All' : `About ${percent(lossRate(tally(failing)))} of`;
  return [
    {
      cause: 'load_balancer_hairpin',
      ...ownNode(evidence),
      severity: 'critical',
      holdMs: PARTIAL_HOLD_MS,
      explains: (o) => wentUnanswered(o) && (o.path === 'service_vip' || (isApiServer(o) && !o.node)),
      summary: `${share} connects from ${node} to the API balancer time out: it cannot send a backend's traffic back to that backend.`,
      evidence: [
        ...measurements(failing),
        ...(direct.length > 0 ? [`Each API server answers directly from ${node}`] : []),
        ...(workersFine.length > 0
          ? [`The balancer works from ${listOf(workersFine.sort())}, which it does not feed`]
          : []),
      ],
      next: [
        onNode(
          node,
          command`for i in $(seq 12); do curl -ks -m 1 -o /dev/null -w "%{http_code} " ${`https://${addressOf(sample)}/readyz`}; done`,
          '000 is a timeout',
        ),
        onNode(
          node,
          command`tcpdump -ni any src ${evidence.inventory.nodeAddresses[0] ?? node} and dst ${evidence.inventory.nodeAddresses[0] ?? node}`,
          'its own SYNs: turn on SNAT at the balancer',
        ),
      ],
    },
  ];
};
