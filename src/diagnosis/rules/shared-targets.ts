import { groupBy } from '../../util/groups.ts';
import type { Observation } from '../../model/observation.ts';
import type { Rule, Verdict } from '../evidence.ts';
import { isApiServer, isClusterDns, isDown, isReplica, workedSince } from '../select.ts';
import { apiFrontRules, apiServerRules } from './api-servers.ts';
import { dnsDown, dnsReplicas, dnsWrongAnswer } from './dns.ts';

/** An agent that can afford a contrast has had one long before this. */
const PATIENCE_MS = 10_000;
const RULES = [...apiServerRules, ...apiFrontRules, dnsDown, dnsReplicas, dnsWrongAnswer];

const isShared = (o: Observation): boolean =>
  o.path === 'service_vip' || isApiServer(o) || isClusterDns(o) || isReplica(o);
const standsBehind = (backend: Observation, vip: Observation): boolean =>
  (vip.path === 'service_vip' && isApiServer(backend)) || (vip.path === 'dns' && isReplica(backend));

/** Whether anything shows that the target works, and so points at the way there. "Not ready" is the target's own word. */
const worksOtherwise = (failing: Observation, observations: Observation[]): boolean =>
  failing.reason !== 'not_ready' &&
  observations.some(
    (o) =>
      o.protocol === failing.protocol &&
      (o.target === failing.target || standsBehind(o, failing)) &&
      workedSince(o, [failing]),
  );

/**
 * In a large cluster the budget may afford no contrast for minutes. The target is then judged by its failures alone,
 * or each of thousands of nodes would report the one outage as its own.
 */
export const sharedWithoutContrast: Rule = (evidence, open) => {
  const waiting = open.filter(
    (o) =>
      o.matters && isShared(o) && isDown(o) && o.troubleAge >= PATIENCE_MS && !worksOtherwise(o, evidence.observations),
  );
  return groupBy(waiting, ({ target }) => target).flatMap((failing): Verdict[] => {
    const verdict = RULES.flatMap((rule) => rule({ ...evidence, observations: failing }, failing)).find(
      (result) => result.cause !== undefined,
    );
    return verdict
      ? [
          {
            ...verdict,
            holdMs: undefined,
            explains: (o) => failing.includes(o),
            evidence: [
              ...verdict.evidence,
              'This node has too few probes to narrow it down; control-plane nodes probe at the full rate',
            ],
          },
        ]
      : [];
  });
};
