// Whether kubectl can run a command on a node, as far as this agent can tell.
import type { Observation } from '../../model/observation.ts';
import { groupBy } from '../../util/groups.ts';
import { ownObservations, type Evidence } from '../evidence.ts';
import { isApiServer, streakOf } from '../observations.ts';

const keepsFailing = (check: Observation): boolean => streakOf(check).length > 1;

/** For this node's kubelet, which uses the host's network. An API that is well and out of its reach counts too. */
export function isApiDown(evidence: Evidence): boolean {
  const own = ownObservations(evidence).filter(({ canRaiseFinding }) => canRaiseFinding);
  const fromHost = own.filter(({ variant }) => variant === 'host');
  const checks = fromHost.length > 0 ? fromHost : own;
  const servers = groupBy(checks.filter(isApiServer), ({ target }) => target);
  if (servers.length === 0) return checks.some((check) => check.path === 'service_vip' && keepsFailing(check));
  // A balancer is the only way in, however well its servers are. One that fails only some probes still lets kubectl in.
  const balancer = servers.find(([{ role }]) => role === 'balancer');
  return servers.every((server) => server.some(keepsFailing)) || (balancer?.every(keepsFailing) ?? false);
}

export function isKubeletAway(node: string, { inventory, observations }: Evidence): boolean {
  const status = inventory.nodes.find(({ name }) => name === node);
  // A kubelet that says that it has no pod network is NotReady, and still runs pods on the host's network.
  if (status?.ready === false && !status.networkProblem) return true;
  return observations.some((check) => check.path === 'kubelet' && check.target === node && keepsFailing(check));
}
