// The words in which the faults of a component are listed: how it can fail, and what it costs to assume that.
//
// A cost is in nats, so 12 is about what two lost probes are worth. Costs matter in two ways: one fault must be cheaper
// than two, and where no probe can tell two faults apart, the cheaper one is named.
import { TRAIT, type ComponentKind, type Trait, type Traits } from '../route/components.ts';
import { LIKELIHOOD } from '../thresholds.ts';
import { ANSWERED, ANY_FAILURE, FAILURE, SILENT } from './failure-kinds.ts';

export type Symptom = 'down' | 'loss' | 'size' | 'flapping' | 'slow';

/** The traits that a fault may be limited to, each with its further cost. */
export type Scopes = Partial<Record<Trait, number>>;

export interface Mode {
  symptom: Symptom;
  cost: number;
  /** The kinds of failure that it causes. */
  causes: number;
  /** The kinds of failure that speak against it as a success does. Any answer does so for a fault that silences. */
  disprovedBy: number;
  /** How often it leaves an open connection without a reply, relative to how often it fails a probe. */
  stallShare: number;
  /** It is only tried when there is a failure of these kinds, since a cheaper mode explains the others. */
  needs: number;
  /** The traits of all traffic that it can hit. */
  hits: Traits;
  /** Traffic with one of these traits may get by, as a request of small packets does at a small MTU. */
  maySpare: Traits;
  /** Pings say nothing of loss in the cluster: they may be blocked, and loss that follows the flow spares them. */
  hitsPings: boolean;
  scopes: { trait: Traits; cost: number }[];
  /** It only ever stops a share of a check's probes, so it can be named without a check that it stops entirely. */
  partial: boolean;
}

export interface ModeOptions {
  causes?: number;
  needs?: number;
  hits?: Trait[];
  maySpare?: Trait[];
  hitsPings?: boolean;
  scopes?: Scopes;
  partial?: boolean;
}

const traitsOf = (names: Trait[] = []): Traits => names.reduce((all, name) => all | TRAIT[name], 0);

function mode(symptom: Symptom, cost: number, usualCauses: number, options: ModeOptions): Mode {
  const { causes = usualCauses, needs = 0, scopes = {}, partial = false, hitsPings = symptom !== 'loss' } = options;
  return {
    symptom,
    cost,
    causes,
    needs,
    partial,
    hitsPings,
    disprovedBy: causes & SILENT ? ANSWERED & ~causes : 0,
    stallShare: symptom === 'loss' && causes & FAILURE.silentConnect ? LIKELIHOOD.stalledByLoss : 1,
    hits: traitsOf(options.hits),
    maySpare: traitsOf(options.maySpare),
    scopes: Object.entries(scopes).map(([trait, extra]) => ({ trait: TRAIT[trait as Trait], cost: extra })),
  };
}

export const down = (cost: number, options: ModeOptions = {}): Mode => mode('down', cost, SILENT, options);
export const loss = (cost: number, options: ModeOptions = {}): Mode =>
  mode('loss', cost, SILENT | FAILURE.noReply, options);
export const size = (cost: number, scopes: Scopes): Mode =>
  mode('size', cost, FAILURE.tooBig | FAILURE.noReply, { hits: ['large', 'remote'], maySpare: ['request'], scopes });

/** For slowness and the secondary paths, whose probes report only the kind of failure that they are about. */
export const always = (cost: number, scopes: Scopes = {}): Mode[] => [down(cost, { causes: ANY_FAILURE, scopes })];

export const alwaysOrOften = (cost: number, scopes: Scopes = {}, extraCost = 1): Mode[] => [
  ...always(cost, scopes),
  loss(cost + extraCost, { causes: ANY_FAILURE, scopes }),
];

export const FAMILY: Scopes = { ipv4: 1, ipv6: 1 };
export const PROTOCOL: Scopes = { tcp: 1, udp: 1 };
export const SOURCE: Scopes = { fromHost: 2, fromPod: 1 };
export const PODS: Scopes = { ...FAMILY, pods: 1 };

/** A kind of component that is absent has no fault that these checks could show. */
export type Modes = Partial<Record<ComponentKind, Mode[]>>;
