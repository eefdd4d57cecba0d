import type { Sample } from '../engine/schedule/scheduler.ts';
import { isEchoProbe, type EchoProbe } from '../model/check.ts';

/** For so long after a probe found no descriptor, the responder may find none to accept with. */
const STARVED_MS = 5000;

/** When its own kernel takes the connection and its own responder does not answer, the network had no part in it. */
export function withOwnFault(sample: Sample, self: EchoProbe['expect'], sinceStarvedMs: number): Sample {
  const { check, outcome } = sample;
  if (outcome.ok || outcome.discard || !isEchoProbe(check.probe)) return sample;
  const { node, variant } = check.probe.expect;
  const isUnanswered = outcome.reason === 'no_reply' || outcome.reason === 'reset';
  if (!isUnanswered || node !== self.node || variant !== self.variant) return sample;
  if (sinceStarvedMs < STARVED_MS) return { ...sample, outcome: { ...outcome, discard: 'resources' } };
  return check.definition.echo ? { ...sample, outcome: { ...outcome, discard: 'stall' } } : sample;
}
