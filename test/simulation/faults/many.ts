import { addPlace, DATABASE } from '../world.ts';
import { critical, take, touches, warning, within } from './parts.ts';
import { onAllNodes, SERVICE_FAULTS } from './services.ts';

// Dozens of the user's checks fail at once, or thousands of agents probe one. No limit may drop or delay the finding that matters.

const CHECKS = 40;
/** Each agent diagnoses every check, so these trials are small and few. */
const MANY = { alone: true, lasting: true, share: 0.2, needs: { nodes: 3, mostNodes: 4, set: { churn: 'none' } } };
const LATER_MS = 20_000;

const check = (name, host, severity) => ({ name, type: 'tcp', host, port: 5432, severity, mustFail: false });

/** Gives the findings for when they all fail, and the test for a packet to one of them. */
function addChecks(world, severity) {
  const places = Array.from({ length: CHECKS }, (_, index) =>
    addPlace(world, { program: 'database', name: `app-${index}`, addresses: [`198.51.100.${index + 1}`] }),
  );
  world.settings.custom = places.map(({ name, addresses }) => check(name, addresses[0], severity));
  const findings = places.map(({ name }) =>
    (severity === 'critical' ? critical : warning)('custom_check_failing', name),
  );
  return { findings, isToOne: ({ to }) => places.includes(to) };
}

/** The checks fail first, and `then(world)` gives a fault that begins once they have their findings. */
const afterWarnings = (then) => ({
  ...MANY,
  deadlineMs: LATER_MS + 25_000,
  stage(world) {
    const { findings, isToOne } = addChecks(world, 'warning');
    const later = then(world);
    let hasBegun = false;
    return {
      expected: [...findings, ...later.expected],
      start: () => world.clock.after(LATER_MS, () => (hasBegun = true)),
      drops: (packet) => isToOne(packet) || (hasBegun && later.drops(packet)),
    };
  },
});

/** A target of the user's fails where thousands of agents share its budget. */
const amongThousands = (kind) => ({
  ...SERVICE_FAULTS[kind],
  alone: true,
  share: 0.2,
  needs: { replicas: 3, set: { nodes: 12, claimedNodes: 5000, managed: false, churn: 'none' } },
  warmUpMs: 20_000,
  watchMs: 120_000,
});

export const MANY_FAULTS = {
  'database-down-among-thousands': onAllNodes(amongThousands('database-down')),
  'service-empty-among-thousands': amongThousands('service-without-endpoints'),
  'many-checks-fail': {
    ...MANY,
    ...within(15),
    deadlineMs: 30_000,
    stage(world) {
      const { findings, isToOne } = addChecks(world, 'critical');
      return { expected: findings, drops: isToOne };
    },
  },
  'many-warnings-then-database-down': afterWarnings((world) => {
    world.settings.custom.push(check('database', DATABASE, 'critical'));
    return {
      expected: [critical('custom_check_failing', 'database')],
      drops: ({ to }) => to.addresses[0] === DATABASE,
    };
  }),
  'many-warnings-then-node-cut-off': afterWarnings((world) => {
    const node = take(world);
    return { expected: [critical('node_unreachable', node.name)], drops: (packet) => touches(packet, node) };
  }),
};
