import type { Family, Path, Protocol, Variant } from './terms.ts';

/** Stands for "never" in an age, since JSON has no Infinity. */
export const NEVER = 1e12;

/** How one check has fared lately, extra probes included. Ages are milliseconds, to when the probe started. */
export interface Health {
  /** `suspect`: the last probe failed, but too few in a row to call it `down`. */
  state: 'up' | 'suspect' | 'down';
  /** Failures in a row. */
  streak: number;
  okAge: number;
  failureAge: number;
  /** Since the streak began; when `up`, since the first of the `lost`. */
  troubleAge: number;
  /** Recent probes, and the scattered failures among them. An outage is in neither. */
  tried: number;
  lost: number;
  firstLossAge: number;
  lastLossAge: number;
}

/** One check as diagnosis sees it. Plain JSON: the two agents of a node exchange these. */
export interface Observation extends Health {
  /** Unique on a node. */
  key: string;
  variant: Variant;
  path: Path;
  target: string;
  node?: string;
  role?: string;
  address: string;
  port: number;
  protocol: Protocol;
  family: Family;
  /** False for what only supports or refutes a finding: ICMP, and the kubelet's port. */
  matters: boolean;
  /** Of a typical recent failure. */
  reason?: string;
  message?: string;
  detail?: string;
}

export const isTroubled = ({ state, lost }: Health): boolean => state !== 'up' || lost > 0;
