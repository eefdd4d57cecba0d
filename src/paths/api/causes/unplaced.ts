// Among thousands of nodes, a worker has too few probes to say which API server fails, or whether only its own way does.
// The control-plane nodes, or else the watchers, keep the full rate and name a failed server, so the worker need not guess.
import { isScarce, type Evidence } from '../../../engine/evidence.ts';
import type { Explanation } from '../../../engine/explain/cause.ts';
import { isAt, type Fault } from '../../../engine/fault.ts';
import { SILENT } from '../../../engine/localise/failure-kinds.ts';
import { isFailing } from '../../../engine/observations.ts';
import { RAISE } from '../../../engine/thresholds.ts';

/** By then a peer has tried the same server, or the worker has had another server's answer. */
export const PEERS_TRY_MS = 180_000;

/**
 * No other node has said that it fails too, and peers probe too rarely to say so at once. The servers may then be well,
 * and only this node's way to them barred. A control-plane node needs no such word, since one of the servers is its own.
 */
export function awaitsPeers(fault: Fault, evidence: Evidence): boolean {
  const { node, controlPlane, groups } = evidence.inventory;
  if (fault.confirmedBy.length > 0 || !(fault.failureKinds & SILENT)) return false;
  if (fault.failing.every((check) => isScarce(evidence, check))) return true;
  const hearsPeers = evidence.observations.some(({ source }) => source !== node);
  return groups !== undefined && hearsPeers && !controlPlane.some(({ name }) => name === node);
}

export function unlessUnplaced(explanation: Explanation, fault: Fault, evidence: Evidence): Explanation {
  const { controlPlane, api, node } = evidence.inventory;
  const withDoubt = (doubt: string): Explanation => ({
    ...explanation,
    summary: `${explanation.summary} ${node} has too few probes to tell whether ${doubt}.`,
    severity: 'warning',
    escalateAfterMs: undefined,
    holdMs: PEERS_TRY_MS,
    listAnew: false,
  });
  if (isAt(fault, 'api_server'))
    return awaitsPeers(fault, evidence) ? withDoubt('only its own way there is barred') : explanation;
  // An only control-plane node cannot try its server from outside.
  if (controlPlane.length === 1 || !fault.failing.every((check) => isScarce(evidence, check))) return explanation;

  const isSilent = (fault.failureKinds & SILENT) !== 0;
  const failed = [...fault.exposed.keys()].filter(isFailing);
  if (controlPlane.every(({ name }) => failed.some((check) => check.node === name))) return explanation;
  // Only workers may use a balancer, so its failure must page. It drops a dead server soon, and may keep a sick one.
  if (api.endpoints.some((endpoint) => endpoint.node === undefined))
    return {
      ...explanation,
      holdMs: Math.max(explanation.holdMs ?? 0, isSilent ? RAISE.scarceTiePatienceMs : PEERS_TRY_MS),
    };
  return isSilent ? explanation : withDoubt('that is one server or all');
}
