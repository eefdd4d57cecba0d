import { castsDoubtOnInventory, diagnose, type Diagnosis } from '../diagnosis/diagnose.ts';
import type { Evidence } from '../diagnosis/evidence.ts';
import { furtherChecks, isGoingSilent, knownSilent } from '../diagnosis/focus.ts';
import { encodeNote } from '../diagnosis/note.ts';
import { confirmation, needsVerdict, pacing } from '../diagnosis/pacing.ts';
import { podNetworkProblem } from '../diagnosis/rules/pod-network.ts';
import { isDown, isEcho, isMesh } from '../diagnosis/select.ts';
import { Tracker } from '../diagnosis/tracker.ts';
import { reachOf } from '../diagnosis/witnesses.ts';
import type { FactsReader } from '../facts/reader.ts';
import type { Check } from '../model/check.ts';
import type { Facts } from '../model/facts.ts';
import { distinct } from '../util/groups.ts';
import type { Interest } from '../model/inventory.ts';
import { NEVER, type Observation } from '../model/observation.ts';
import type { Settings } from '../model/settings.ts';
import { NO_FOCUS, type Focus } from '../plan/input.ts';
import type { Urge } from '../schedule/scheduler.ts';
import type { Journal } from './journal.ts';
import type { Prober } from './prober.ts';
import type { Sibling } from './sibling.ts';
import { aged } from './snapshot.ts';

const FACTS_MS = 2000;
const MOST_SUSPECTS = 12;
/** A check in its grace is tried often, so that it soon starts to count. */
const AWAIT_FIRST_SUCCESS: Urge = { gapMs: 1900, first: false };
const NOTHING: Diagnosis = { conclusions: [], undecided: [] };

/** UDP that has never passed is filtered, which a finding says; it has no start, and is no outage. */
const isOutage = (o: Observation): boolean =>
  isDown(o) && o.matters && !(isMesh(o) && o.protocol === 'udp' && o.okAge >= NEVER);

export interface AnalystParts {
  settings: Settings;
  prober: Prober;
  sibling: Sibling;
  journal: Journal;
  factsReader: Pick<FactsReader, 'read'>;
}

/** Gathers this node's evidence, has it diagnosed, and works out what to look at next. */
export class Analyst {
  readonly tracker = new Tracker();
  note: Uint8Array = encodeNote({ redirectWorks: false, reach: [] });
  focus: Omit<Focus, 'hairpin'> = NO_FOCUS;
  interest: Omit<Interest, 'peers'> = { suspects: [], podNetwork: false, doubt: false };
  /** A finding is suspected, or about to clear. */
  undecided = false;
  private hadPodNetwork = false;
  private heldFacts: { facts: Facts; at: number } | undefined;
  private own = new Map<string, Observation>();
  private pace: ReturnType<typeof pacing> = () => undefined;
  private readonly parts: AnalystParts;

  constructor(parts: AnalystParts) {
    this.parts = parts;
  }

  hasOwnTrouble(now: number): boolean {
    const { results, inventory } = this.parts.prober;
    return (
      results.hasTrouble(now) ||
      podNetworkProblem({ inventory, wallClock: Date.now(), hadPodNetwork: this.hadPodNetwork }) !== undefined
    );
  }

  /** `troubled` false promises that there is nothing to diagnose. */
  think(troubled: boolean, now: number): void {
    const { settings, prober, sibling, journal } = this.parts;
    const { inventory, results, zones } = prober;
    const own = results.observations(now);
    const other = troubled ? sibling.latest(now) : undefined;
    const observations = [...own, ...(other ? aged(other.snapshot.observations, other.ageMs) : [])];
    this.hadPodNetwork ||= own.some(
      (o) => o.state === 'up' && (o.variant === 'pod' || (o.path === 'pod' && o.node === inventory.node)),
    );

    let decoded: Evidence['notes'] | undefined;
    const notes = (): Evidence['notes'] => (decoded ??= prober.notes(now));
    const evidence = (): Evidence => ({
      inventory,
      settings,
      observations,
      zones,
      notes: notes(),
      wallClock: Date.now(),
      hadPodNetwork: this.hadPodNetwork,
      facts: { [sibling.variant]: other?.snapshot.facts, [settings.variant]: this.facts(observations, now) },
    });
    const diagnosis = troubled ? diagnose(evidence()) : NOTHING;
    const mendedAt = this.tracker.update(diagnosis.conclusions, now, Date.now());
    if (mendedAt !== undefined) this.forgetBefore(mendedAt);
    this.undecided = this.tracker.changing || needsVerdict(diagnosis.undecided);

    this.own = new Map(own.map((o) => [o.key.slice(o.variant.length + 1), o]));
    this.pace = pacing(settings.variant, observations, this.undecided);
    const checkOf = (o: Observation): Check | undefined => results.series.get(o.key.slice(o.variant.length + 1))?.check;
    prober.roster.setSilent(
      new Set([
        ...own.filter(isGoingSilent).flatMap((o) => checkOf(o)?.instance ?? []),
        ...knownSilent(inventory, observations, notes).map(({ instance }) => instance),
      ]),
    );
    journal.update(this.tracker.findings(), observations.filter(isOutage));

    const further = furtherChecks(
      { variant: settings.variant, inventory, observations, zones },
      prober.peers,
      prober.others,
    );
    this.focus = { ...further, watched: [...further.watched, ...prober.sweep.watched(own, now)] };
    this.interest = this.interestIn(diagnosis, now);
    this.note = encodeNote({
      redirectWorks: [...results.series.values()].some(
        ({ check, tried, failing }) => check.path === 'hairpin' && tried && !failing,
      ),
      ownCause: this.tracker
        .current()
        .find(
          ({ subject, subjectKind, cause }) =>
            subject === inventory.node || (subjectKind === 'cluster' && cause === 'packet_loss'),
        )?.cause,
      reach: reachOf(inventory.node, observations),
    });
  }

  /** What the API should be asked, beyond the basics. */
  private interestIn(diagnosis: Diagnosis, now: number): Omit<Interest, 'peers'> {
    const { conclusions, undecided } = diagnosis;
    const { inventory, roster } = this.parts.prober;
    const named = conclusions.flatMap(({ subjectKind, subject, node }) =>
      subjectKind === 'node' ? subject : (node ?? []),
    );
    // The other agent may have dropped a node on hearing of its deletion, which leaves the failures here undecided.
    const unanswered = undecided.filter((o) => isEcho(o) && isDown(o)).flatMap(({ node }) => node ?? []);
    // In a large cluster no watch tells of a peer's new pod.
    const awaited = inventory.groups ? roster.awaited(now) : [];
    return {
      suspects: distinct([...named, ...roster.retained(), ...unanswered, ...awaited])
        .filter((node) => node !== inventory.node)
        .slice(0, MOST_SUSPECTS),
      podNetwork: conclusions.some(
        ({ cause, subject }) => cause === 'pod_network_missing' && subject === inventory.node,
      ),
      doubt: this.tracker.changing && castsDoubtOnInventory(diagnosis),
    };
  }

  /** The failures of a fault that is over would make the next one look older, and like another. */
  private forgetBefore(time: number): void {
    const { settings, prober } = this.parts;
    const needed = new Set(this.tracker.current().flatMap(({ symptoms }) => symptoms.map(({ key }) => key)));
    for (const [id, series] of prober.results.series)
      if (!needed.has(`${settings.variant}|${id}`)) series.forgetBefore(time);
  }

  /** Only the host agent's facts are the node's. */
  facts(observations: Observation[], now: number): Facts | undefined {
    if (this.parts.settings.variant !== 'host') return undefined;
    if (!this.heldFacts || now - this.heldFacts.at >= FACTS_MS) {
      const addresses = new Set(observations.filter(isEcho).map(({ address }) => address));
      this.heldFacts = { facts: this.parts.factsReader.read([...addresses]), at: now };
    }
    return this.heldFacts.facts;
  }

  readonly urgeOf = (check: Check): Urge | undefined => {
    const { results } = this.parts.prober;
    const series = results.series.get(check.id);
    if (!series || check.use === 'scout') return undefined;
    if (series.excused)
      return check.graceUntil === Infinity || check.protocol === 'icmp' ? undefined : AWAIT_FIRST_SUCCESS;
    const own = this.own.get(check.id);
    // It has begun to fail since the last diagnosis.
    if (series.failing && own?.state !== 'down') return confirmation(check);
    return own && isDown(own) && results.isFiltered(check) && !this.undecided ? undefined : this.pace(check, own);
  };
}
