import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FAULTS } from './faults.ts';
import { simulate } from './simulate.ts';
import { makeWorld } from './world.ts';

const seed = Number(process.env.FUZZ_SEED ?? 20_240_101);
/** A simulated cluster costs far more than a parse, so it takes a fraction of the runs. */
const runs = (usual) => Math.max(usual, Math.round((Number(process.env.FUZZ_RUNS ?? 0) * usual) / 500));
const named = (findings) => findings.map(({ cause, subject }) => `${cause} ${subject}`).sort();

const clusters = (fault, least, most) =>
  fc.record({
    size: fc.integer({ min: Math.max(least, fault.least), max: most }),
    zones: fc.integer({ min: fault.zones ?? 1, max: 3 }),
    dualStack: most > 60 ? fc.constant(false) : fc.boolean(),
    replicas: fc.integer({ min: fault.replicas ?? 1, max: 5 }),
    noise: fc.constantFrom(0, 0.0005, 0.002),
    icmpBlocked: fc.boolean(),
    sweeper: fc.constantFrom('pod', 'host'),
    seed: fc.noBias(fc.nat()),
  });

function holds(fault, shape) {
  const world = makeWorld(shape);
  const expected = fault.apply(world);
  const { verdict, speakers } = simulate(world, shape.sweeper);
  expect(named(verdict)).toEqual(expected.toSorted());
  // Prometheus sees each node's own findings: none may blame a healthy node, or page for a second cause.
  const subjects = expected.map((finding) => finding.split(' ')[1]);
  const local = speakers.flatMap(({ findings }) => findings);
  expect(
    named(local.filter(({ subjectKind, subject }) => subjectKind === 'node' && !subjects.includes(subject))),
  ).toEqual([]);
  expect(
    [...new Set(local.filter(({ severity }) => severity === 'critical').map(({ cause }) => cause))].length,
  ).toBeLessThan(2);
}

test.each(Object.entries(FAULTS))(
  '%s, in small clusters',
  (_name, fault) => {
    fc.assert(
      fc.property(clusters(fault, 1, 14), (shape) => holds(fault, shape)),
      { seed, numRuns: runs(5), endOnFailure: true },
    );
  },
  600_000,
);

test.each([
  [15, 60, 6],
  [61, 300, 1],
  [301, 500, 1],
])(
  'any fault, in clusters of %i to %i nodes',
  (least, most, usual) => {
    const cases = fc
      .constantFrom(...Object.keys(FAULTS))
      .chain((name) => fc.tuple(fc.constant(name), fc.noBias(clusters(FAULTS[name], least, most))));
    fc.assert(
      fc.property(fc.noBias(cases), ([name, shape]) => holds(FAULTS[name], shape)),
      { seed, numRuns: runs(usual), endOnFailure: true },
    );
  },
  600_000,
);

test.each([
  ['a streak on a lossy link is no firewall', 'lossy node', { size: 13, zones: 1, replicas: 4, seed: 1218933580 }],
  [
    'a lossy node does not blame its less lucky peers',
    'lossy node',
    { size: 14, zones: 3, replicas: 2, seed: 455322553 },
  ],
  [
    'a dead node that only the pod agent has swept is dead, and no second fault',
    'node cut off',
    { size: 10, zones: 1, replicas: 1, noise: 0, icmpBlocked: false, seed: 476255944, sweeper: 'pod' },
  ],
  [
    'a streak at a VIP with half its backends lost is no second fault',
    'zone cut off',
    { size: 8, zones: 2, replicas: 4, seed: 1549361362 },
  ],
  [
    'one lost TCP probe leaves a UDP firewall explained',
    'no UDP',
    { size: 14, zones: 2, replicas: 1, seed: 789660448, sweeper: 'pod' },
  ],
])('%s', (_name, fault, shape) => holds(FAULTS[fault], { dualStack: true, noise: 0.002, icmpBlocked: true, ...shape }));
