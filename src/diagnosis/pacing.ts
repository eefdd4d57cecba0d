import type { Check } from '../model/check.ts';
import type { Observation } from '../model/observation.ts';
import type { Variant } from '../model/terms.ts';
import type { Urge } from '../schedule/scheduler.ts';
import { decisiveProbes } from './decisive.ts';
import { isDown, isEcho, isMesh } from './select.ts';
import { LOSS_ENDS_MS } from './statistics.ts';

/** Is it down? How much is lost? */
const CONFIRM: Urge = { gapMs: 450, first: true };
/** The same, for probes that cost more, or are not ours to hurry. */
const CONFIRM_GENTLY: Urge = { gapMs: 950, first: true };
/** Is it back? And does the rest still work? */
const RECHECK: Urge = { gapMs: 2400, first: false };
const CONTRAST: Urge = { gapMs: 1400, first: false };
/** Do the other peers lose too? Starved by the confirmations, they would look clean for want of samples. */
const COMPARE_LOSS: Urge = { ...CONTRAST, first: true };
/** A verdict waits for it. */
const DECIDE: Urge = { ...CONTRAST, first: true };
/** The user's targets are spared, once no verdict hangs on their answer. */
const RECHECK_USERS: Urge = { gapMs: 10_000, first: false };

export const confirmation = ({ path, protocol, role }: Check): Urge =>
  path === 'mtu' || protocol === 'https' || role === 'user' ? CONFIRM_GENTLY : CONFIRM;

const isLosing = (o: Observation): boolean => o.matters && o.lost > 0 && o.lastLossAge < LOSS_ENDS_MS;
const sharedTargetOf = ({ path, protocol }: Pick<Check, 'path' | 'protocol'>): string | undefined =>
  path === 'dns' || path === 'dns_endpoint'
    ? 'dns'
    : path === 'service_vip' || path === 'api_endpoint' || path === 'hairpin'
      ? `api ${protocol}`
      : undefined;

/**
 * Which checks deserve extra probes, given both variants' observations. `undecided` is true while a finding
 * is suspected or about to clear.
 */
export function pacing(
  variant: Variant,
  observations: Observation[],
  undecided: boolean,
): (check: Check, own: Observation | undefined) => Urge | undefined {
  const losingLinks = observations.filter((o) => isEcho(o) && isLosing(o));
  const losingPeers = new Set(losingLinks.map((o) => `${o.node}|${o.family}`));
  const compareMesh = undecided || losingLinks.reduce((sum, { lost }) => sum + lost, 0) > 1;
  const isScattered = losingLinks.filter(({ state }) => state === 'up').length > 1;
  const troubled = observations.filter((o) => !isMesh(o) && (isLosing(o) || (undecided && o.state !== 'up')));
  const troubledShared = new Set(troubled.map(sharedTargetOf));
  const decides = decisiveProbes(variant, observations, troubled);

  return (check, own) => {
    const shared = sharedTargetOf(check);
    if (shared && (!own || own.state === 'up') && decides(check, own)) return DECIDE;
    if (!own) {
      // A shared target's few extra probes are kept for its own trouble. A connect also helps to read a failed request.
      const isAffordable =
        !shared || troubledShared.has(shared) || (shared === 'api tcp' && troubledShared.has('api https'));
      // One that was added for its evidence is wanted at once.
      const wanted = check.use === 'evidence' || (undecided && isAffordable);
      return wanted && !check.cron ? CONTRAST : undefined;
    }
    if (isDown(own)) return !own.matters ? undefined : check.role === 'user' && !undecided ? RECHECK_USERS : RECHECK;
    if (own.state === 'suspect') return confirmation(check);
    // Many agents may be watching the same node: only its ring measures its loss.
    if (
      check.use === 'ratio' &&
      own.matters &&
      (isLosing(own) || (isEcho(own) && losingPeers.has(`${own.node}|${own.family}`)))
    )
      return confirmation(check);
    if (shared) return troubledShared.has(shared) ? CONTRAST : undefined;
    if (check.role === 'user') return undefined;
    if (isScattered && check.use === 'ratio' && isEcho(own)) return COMPARE_LOSS;
    return undecided || (compareMesh && check.use === 'ratio' && isEcho(own)) ? CONTRAST : undefined;
  };
}

/** Failures that deserve a verdict and have none: more than one lost packet. */
export const needsVerdict = (undecided: Observation[]): boolean =>
  undecided.some((o) => isDown(o) || o.streak > 1) ||
  undecided.filter(isLosing).reduce((sum, { lost }) => sum + lost, 0) > 2;
