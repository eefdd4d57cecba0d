import type { EntryKind, NetworkChange, NetworkEntry, NetworkState } from '../../model/network-state.ts';
import { groupBy } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { routeDifferences } from './route-differences.ts';
import { ruleDifferences } from './rule-differences.ts';

export interface NodeState {
  node: string;
  state: NetworkState;
}

export interface WhatChangedInput extends NodeState {
  healthy: NodeState[];
  /** Before `state` was taken. */
  firstFailureAgeMs: number;
}

const MOST_LINES = { all: 6, changes: 3, drops: 2 };
/** An older change is unlikely to be the cause. */
const LOOK_BACK_MS = 120_000;
/** The time of the first failure is itself no more exact than this. */
const SLACK_MS = 2000;
/** A change that is timed more loosely than this says so. */
const LOOSE_MS = 10_000;
/** Fewer drops are everyday noise. */
const LEAST_DROPS = 5;
/** How far apart two drop rates, or two limits, must be to count as different. */
const FACTOR = 10;
/** The kernel or kube-proxy sets these by the machine's memory or CPUs. */
const SIZED_BY_MACHINE = /mem$|hash_entries$|buckets$|_max$|max_(orphans|syn_backlog)$|cpu|_mask$|_thresh$/;
/** A device that goes down takes its routes with it, so it is named first. */
const ORDER: EntryKind[] = ['device', 'port', 'rule', 'mtu', 'sysctl', 'route'];
/** These have the same key on every node, so their values can be compared. */
const SETTINGS: EntryKind[] = ['device', 'mtu', 'sysctl'];

interface Line {
  /** Lines with the same subject say the same thing, and only the first is kept. */
  subject: string;
  text: string;
}

/** Evidence for a finding about `node`: what changed there, how it differs from healthy nodes, and what it drops. */
export function whatChanged(input: WhatChangedInput): string[] {
  const changes = firstOfEach(changeLines(input));
  const shown = changes.slice(0, MOST_LINES.changes);
  const more = changes.length - shown.length;
  const drops = dropLines(input).slice(0, MOST_LINES.drops);
  const lines = firstOfEach([...shown, ...differenceLines(input)]).map(({ text }, i) =>
    more > 0 && i === shown.length - 1 ? `${text} (and ${more} more ${more === 1 ? 'change' : 'changes'})` : text,
  );
  return [...lines.slice(0, MOST_LINES.all - Math.min(1, drops.length)), ...drops].slice(0, MOST_LINES.all);
}

const CHANGE_LINE = /^[\w ]{1,40} the first failure: (.*?)(?: \(and \d+ more changes?\))?$/;

/** What a line of evidence says has happened, without its time. Undefined for a line of another kind. */
export const changeIn = (line: string): string | undefined => CHANGE_LINE.exec(line)?.[1];

/** Each line names the kind of entry that it is about. */
export const isAboutRouting = (line: string): boolean => /\b(route|rule)s? /.test(line);

const firstOfEach = (lines: Line[]): Line[] => groupBy(lines, ({ subject }) => subject).map(([first]) => first);

const seconds = (ms: number): string => `${Math.round(ms / 1000)} s`;

/** Setting a sysctl for all devices sets it for each of them too. */
function subjectOf(kind: EntryKind, key: string, value = ''): string {
  if (kind === 'port') return `port ${value}`;
  if (kind === 'rule') return `rule ${value} ${key}`;
  return `${kind} ${key.replace(/\.conf\.[^.]+\./, '.').replace('ip_forward', 'forwarding')}`;
}

function nameOf(kind: EntryKind, key: string): string {
  if (kind === 'mtu') return `the MTU of ${key}`;
  return kind === 'sysctl' ? key : `${kind} ${key}`;
}

/** With its value, where that is a part of what it is. */
function wholeName(kind: EntryKind, key: string, value = ''): string {
  if (kind === 'rule') return `${value} policy rule "${key}"`;
  return kind === 'route' ? `route ${key} ${value}` : nameOf(kind, key);
}

function changeLines({ node, state, firstFailureAgeMs }: WhatChangedInput): Line[] {
  /** Negative for a change that was seen after the first failure. */
  const lead = ({ ageMs }: NetworkChange): number => ageMs - firstFailureAgeMs;
  // Of changes that may have come just before the failure, the one that is timed best is the closest.
  const distance = (change: NetworkChange): number =>
    Math.round((Math.max(0, lead(change)) + (change.precisionMs > LOOSE_MS ? change.precisionMs / 2 : 0)) / 1000);
  // A device or a route that appears seldom breaks anything, and must not crowd out a rule that has gone.
  const hasLostRule = state.changes.some(({ kind, after }) => kind === 'rule' && after === undefined);
  const isAddition = ({ before }: NetworkChange): boolean => hasLostRule && before === undefined;
  return state.changes
    .filter((change) => lead(change) <= LOOK_BACK_MS && lead(change) + change.precisionMs >= -SLACK_MS)
    .sort(
      (a, b) =>
        Number(isAddition(a)) - Number(isAddition(b)) ||
        distance(a) - distance(b) ||
        ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind),
    )
    .map((change) => ({
      subject: subjectOf(change.kind, change.key, change.after ?? change.before),
      text: `${when(lead(change), change.precisionMs)}: ${happened(change, state)} on ${node}`,
    }));
}

function when(leadMs: number, precisionMs: number): string {
  if (precisionMs <= LOOSE_MS)
    return leadMs < 1000 ? 'around the first failure' : `${seconds(leadMs)} before the first failure`;
  if (leadMs < 1000) return `within ${seconds(Math.max(-leadMs, leadMs + precisionMs))} of the first failure`;
  return `${seconds(leadMs)} to ${seconds(leadMs + precisionMs)} before the first failure`;
}

function happened({ kind, key, before, after }: NetworkChange, { changes }: NetworkState): string {
  if (kind === 'port') {
    const isAlone = !changes.some((other) => other.kind === kind && other.after === after && other.key !== key);
    return `${isAlone ? `link ${key}` : `${key} and other links`} left the bridge ${after}`;
  }
  const name = nameOf(kind, key);
  if (before !== undefined && after !== undefined) return `${name} changed from ${before} to ${after}`;
  return `${wholeName(kind, key, after ?? before)} ${after === undefined ? 'disappeared' : 'appeared'}`;
}

const find = ({ entries }: NetworkState, { kind, key }: NetworkEntry): NetworkEntry | undefined =>
  entries.find((entry) => entry.key === key && entry.kind === kind);

/** Most things that only some nodes have are no sign of trouble: a second card, or a bridge not yet made. */
const mustExist = ({ key, type, value }: NetworkEntry): boolean =>
  (type === 'tunnel' && value === 'up') || (key === 'net.bridge.bridge-nf-call-iptables' && value === '1');

function differs(state: NetworkState, own: NetworkEntry | undefined, theirs: NetworkEntry): boolean {
  const { kind, key, value } = theirs;
  if (!own) return mustExist(theirs) && !state.omitted[kind] && state.entries.some((entry) => entry.kind === kind);
  // The kernel negates the size of a table that is shared with another namespace.
  const sizeOf = (text: string): number => Math.abs(Number(text));
  if (kind === 'sysctl' && SIZED_BY_MACHINE.test(key)) return sizeOf(own.value) * FACTOR < sizeOf(value);
  return own.value !== value;
}

function differenceLines({ node, state, healthy }: WhatChangedInput): Line[] {
  const [first, ...others] = healthy;
  if (!first) return [];
  const names = listOf(healthy.map((peer) => peer.node));
  const line = (kind: EntryKind, key: string, own = 'missing', theirs = 'missing'): Line => ({
    subject: subjectOf(kind, key),
    text: `${nameOf(kind, key)} is ${own} on ${node}, and ${theirs} on ${names}`,
  });
  const settings = first.state.entries.flatMap((theirs) => {
    if (!SETTINGS.includes(theirs.kind) || others.some((peer) => find(peer.state, theirs)?.value !== theirs.value))
      return [];
    const own = find(state, theirs);
    return differs(state, own, theirs) ? line(theirs.kind, theirs.key, own?.value, theirs.value) : [];
  });
  const oneSided = ({ kind, key, value }: NetworkEntry, isExtra: boolean): Line => {
    const [has, lacks] = isExtra ? [node, names] : [names, node];
    return {
      subject: subjectOf(kind, key, value),
      text: `${wholeName(kind, key, value)} is on ${has}, and not on ${lacks}`,
    };
  };
  const states = healthy.map((peer) => peer.state);
  const rules = ruleDifferences(state, states).map(({ entry, isExtra }) => oneSided(entry, isExtra));
  const routes = routeDifferences(state, states).map(({ key, own, theirs }) =>
    own !== undefined && theirs !== undefined
      ? line('route', key, own, theirs)
      : oneSided({ kind: 'route', key, value: own ?? theirs ?? '' }, own !== undefined),
  );
  // No list may crowd the others out.
  return [...rules.slice(0, 2), ...firstOfEach(settings).slice(0, 3), ...routes.slice(0, 2)];
}

function dropLines({ node, state, healthy }: WhatChangedInput): string[] {
  if (state.dropsOverMs === 0) return [];
  const peers = healthy.filter((peer) => peer.state.dropsOverMs > 0);
  const names = listOf(peers.map((peer) => peer.node));
  const rateOn = ({ state: { drops, dropsOverMs } }: NodeState, name: string): number =>
    (drops.find(({ counter }) => counter === name)?.count ?? 0) / dropsOverMs;
  return state.drops.flatMap(({ counter, count }) => {
    const theirs = Math.max(0, ...peers.map((peer) => rateOn(peer, counter)));
    if (count < LEAST_DROPS || count / state.dropsOverMs < theirs * FACTOR) return [];
    const text = `drop counter ${counter} grew by ${count} in ${seconds(state.dropsOverMs)} on ${node}`;
    return peers.length === 0 ? text : `${text}, and ${theirs > 0 ? 'hardly' : 'not'} on ${names}`;
  });
}
