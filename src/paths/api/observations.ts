import { ownObservations, type Evidence, type Observed } from '../../engine/evidence.ts';
import { command, fromSource, type Step } from '../../engine/explain/commands.ts';
import { addressOf } from '../../engine/explain/words.ts';
import type { Fault } from '../../engine/fault.ts';
import { keepsFailing } from '../../engine/observations.ts';
import type { Observation } from '../../model/observation.ts';
import type { Variant } from '../../model/terms.ts';
import { groupBy } from '../../util/groups.ts';

type Kind = Pick<Observation, 'path' | 'role'>;

export const isApiVip = ({ path }: Kind): boolean => path === 'service_vip';
export const isApiServer = ({ path, role }: Kind): boolean => path === 'api_endpoint' && role !== 'redirect';
export const isRedirect = ({ path, role }: Kind): boolean => path === 'hairpin' || role === 'redirect';

/** For this node's kubelet, which uses the host's network. An API that is well and out of its reach counts too. */
export function isApiOutOfReach(evidence: Evidence): boolean {
  const own = ownObservations(evidence).filter(({ canRaiseFinding }) => canRaiseFinding);
  const fromHost = own.filter(({ variant }) => variant === 'host');
  const checks = fromHost.length > 0 ? fromHost : own;
  const servers = groupBy(checks.filter(isApiServer), ({ target }) => target);
  if (servers.length === 0) return checks.some((check) => isApiVip(check) && keepsFailing(check));
  // A balancer is the only way in, however well its servers are. One that fails only some probes still lets kubectl in.
  const balancer = servers.find(([{ role }]) => role === 'balancer');
  return servers.every((server) => server.some(keepsFailing)) || (balancer?.every(keepsFailing) ?? false);
}

/**
 * A check of the API that fails from `node`. A control-plane node can see such a fault in its probes of that node alone,
 * and its own check of the VIP then stands in.
 */
export function apiCheckFrom(node: string, variant: Variant, { failing }: Fault, evidence: Evidence): Observed {
  const failed = failing.find(isApiServer) ?? failing.find((check) => isApiVip(check) || isRedirect(check));
  if (failed) return failed;
  const own = ownObservations(evidence);
  return { ...(own.find(isApiVip) ?? own.find(isApiServer) ?? failing[0]), source: node, variant };
}

export const readyzUrl = (check: Observed): string => `https://${addressOf(check)}/readyz`;

/** Needs no credentials. */
export const reachApi = (check: Observed): Step =>
  fromSource(check, command`curl -ksS -m 10 ${readyzUrl(check)}`, 'a 401 too means that it gets through');
