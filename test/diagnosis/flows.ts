// Hand-made real traffic, as w1's host agent would have it.
import { decisionAfter, evidenceOf, meshFrom } from './builders.ts';

const { wallClock } = evidenceOf();

/** One attempt a second, the last of them a second ago: `.` passed and `x` failed. */
export function tried(marks: string) {
  const agesOf = (wanted: string) =>
    [...marks].flatMap((mark, at) => (mark === wanted ? (marks.length - at) * 1000 : []));
  return { passed: agesOf('.'), failed: agesOf('x') };
}

export const WELL = tried('.'.repeat(24));
export const DEAD = tried('x'.repeat(30));

export const pod = (name: string, node = 'w1', more = {}) => ({
  kind: 'pod',
  namespace: 'shop',
  name,
  node,
  ready: true,
  terminating: false,
  createdAt: wallClock - 86_400_000,
  ...more,
});

export const NOBODY = { kind: 'none', isInPodRange: false };
export const DEPARTED = { kind: 'none', isInPodRange: true };
export const ALLOWED = { verdict: 'allowed', egress: [], ingress: [] };
export const policies = (verdict: string, direction: string, name: string, agoMs = 31_000) => ({
  ...ALLOWED,
  verdict,
  [direction]: [{ name, changedAt: wallClock - agoMs }],
});

export const VIP = { address: '10.3.7.7', port: 80 };
export const DATABASE = { address: '198.51.100.10', port: 5432 };
export const cart = (more = {}) => ({
  namespace: 'shop',
  name: 'cart',
  port: 80,
  via: 'cluster_ip',
  usable: 2,
  revision: 1,
  ...more,
});
export const WORKED = { ageMs: 31_000, reached: 'network', device: 'eth0', masqueraded: false };
export const WELL_AT_SERVER = { answered: 20, silent: 0, dropped: 0, sees: 1 };

/** By default, pod shop/web gets answers from a backend of shop/cart on w2. */
export function flow(more = {}) {
  const all = {
    protocol: 'tcp',
    origin: 'pod',
    client: '10.2.4.9',
    destination: VIP,
    backend: { address: '10.2.5.9', port: 8080 },
    reached: 'network',
    device: 'eth0',
    masqueraded: false,
    ...WELL,
    ...more,
  };
  return { key: JSON.stringify([all.protocol, all.client, all.destination, all.backend]), ...all };
}

/** The same, lost for 30 s. `names` are added to those of the default. */
export const failing = ({ names = {}, ...more } = {}) => ({
  ...flow({ ...DEAD, ...more }),
  outcome: 'lost',
  failingMs: 30_500,
  isSettled: true,
  elsewhere: [],
  ...more,
  names: {
    readAt: wallClock,
    client: pod('web'),
    server: pod('cart-1', 'w2'),
    service: cart({ backend: 'ready' }),
    policy: ALLOWED,
    ...names,
  },
});

export const toOutside = ({ names = {}, ...more } = {}) =>
  failing({
    destination: DATABASE,
    backend: undefined,
    masqueraded: true,
    ...more,
    names: { server: NOBODY, service: undefined, ...names },
  });

export function decisionOn(flows, { working = [], standing = [], probes = meshFrom('w1') } = {}) {
  const traffic = { at: wallClock, watchedMs: 600_000, failing: [flows].flat(), working, standing };
  const decision = decisionAfter(12, evidenceOf(probes, { readings: { traffic } }));
  if (decision.errors[0]) throw decision.errors[0].error;
  return decision;
}

export const findingsIn = (...input: Parameters<typeof decisionOn>) => decisionOn(...input).findings;

export const verdictOn = (...input: Parameters<typeof findingsIn>) =>
  findingsIn(...input).map(({ cause, subject, severity }) => `${cause} ${subject} ${severity}`);
