// Does loss follow the flow? A source port that was lost is used again, until it passes or the loss ends.
import type { FurtherChecks } from './plan/input.ts';
import { ownObservations, type Evidence } from './evidence.ts';
import { isInNetwork, type Fault } from './fault.ts';
import { isEcho } from './observations.ts';
import { FURTHER } from './thresholds.ts';

export interface FlowSearch {
  tried: number[];
  current?: FurtherChecks['flow'];
}

export function searchFlows(search: FlowSearch, faults: Fault[], evidence: Evidence): FlowSearch {
  const lossy = faults.filter((fault) => fault.symptom === 'loss' && isInNetwork(fault));
  if (lossy.length === 0) return { tried: [] };
  const hasPassed = ownObservations(evidence).some(
    ({ role, variant, attempts }) =>
      role === 'flow' && variant === evidence.variant && attempts.some(({ reason }) => !reason),
  );
  if (search.current && !hasPassed) return search;

  const { tried } = search;
  for (const check of lossy.flatMap(({ failing }) => failing)) {
    const sourcePort = check.failure?.details?.sourcePort;
    const isNew = sourcePort !== undefined && !tried.includes(sourcePort) && tried.length < FURTHER.flowTries;
    if (isNew && isEcho(check) && check.variant === evidence.variant) {
      return { tried: [...tried, sourcePort], current: { address: check.address, sourcePort } };
    }
  }
  return { tried };
}
