import { PORTS } from '../world.ts';
import { controlPlane, critical, isHostOf, onNode, SELF_MANAGED, take, workers } from './parts.ts';

// The API servers, and the ways to them.

const SERVER = { layer: 'api', among: controlPlane, needs: { nodes: 3, set: SELF_MANAGED } };
const THREE_SERVERS = { nodes: 4, set: SELF_MANAGED };

const serverAnswers = (cause, trouble, stopsWorking) =>
  onNode(cause, SERVER, (node) => ({
    stopsServer: stopsWorking ? node.host : undefined,
    answers: ({ server }, program) => program === 'api' && isHostOf(server, node) && trouble,
  }));

/** A redirect in PREROUTING, which the node's own traffic skips. The fix is to add it to OUTPUT. */
const redirectSkipped = (nodes) => ({
  expected: nodes.map(({ name }) => critical('hairpin_redirect_missing', name)),
  start: () => nodes.forEach((node) => (node.redirects = true)),
  answers: ({ client, server, port }) => port === PORTS.redirect && client === server && 'closed',
});

const losesEtcd = serverAnswers(
  'api_server_not_ready',
  { reason: 'not_ready', message: 'not ready: etcd failed', details: { failedChecks: ['etcd'] }, afterMs: 2000 },
  true,
);

export const API_FAULTS = {
  'apiserver-loses-etcd': losesEtcd,
  'balanced-apiserver-loses-etcd': {
    alone: true,
    needs: THREE_SERVERS,
    stage(world) {
      world.balanced = true;
      return losesEtcd.stage(world);
    },
  },
  'api-server-paused': serverAnswers('api_server_not_ready', 'silent', true),
  'api-server-answers-401': serverAnswers('api_server_not_ready', {
    reason: 'http_status',
    message: '/readyz answered 401: the token was not accepted',
    details: { status: 401 },
  }),
  'api-certificate-expired': serverAnswers('api_certificate_invalid', {
    reason: 'tls',
    message: 'certificate has expired',
  }),
  'api-port-blocked': onNode('api_server_unreachable', SERVER, (node) => ({
    drops: ({ server, port }) => isHostOf(server, node) && port === PORTS.api,
  })),
  'worker-barred-from-one-api': onNode(
    'api_server_unreachable',
    { layer: 'api', among: workers, needs: THREE_SERVERS },
    (node, world) => {
      const barred = take(world, world.controlPlane);
      return {
        drops: ({ client, server, port }) => client.node === node && isHostOf(server, barred) && port === PORTS.api,
      };
    },
  ),
  'redirect-4443': {
    alone: true,
    needs: { set: { ...SELF_MANAGED, churn: 'none' } },
    stage: (world) => redirectSkipped(world.controlPlane),
  },
  'redirect-on-one-node': {
    layer: 'api',
    needs: THREE_SERVERS,
    stage: (world) => redirectSkipped([take(world, world.controlPlane)]),
  },
  'balancer-without-snat': {
    alone: true,
    needs: { nodes: 4, set: { ...SELF_MANAGED, churn: 'none' } },
    stage(world) {
      world.balanced = true;
      return {
        expected: world.controlPlane.map(({ name }) => critical('load_balancer_hairpin', name)),
        drops: ({ balanced, crosses }) => balanced && !crosses,
      };
    },
  },
};
