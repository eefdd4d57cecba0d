import { probersOf } from '../agents.ts';
import { replaceAgent, rollOut, scaleDown } from '../lifecycle.ts';
import { DISTRIBUTION_FAULTS } from './distributions.ts';
import { critical, isPodOf, take, withoutReplica } from './parts.ts';
import { checkDatabase, nameService, SERVICE_FAULTS, SERVICE_KEY, SERVICE_NAME } from './services.ts';

// Clusters in which only a few nodes probe each of the user's targets, and the others visit it.

const FEW_PROBERS = { alone: true, share: 0.2, needs: { replicas: 2, set: { nodes: 12, churn: 'none' } } };
/** Each agent visits once in this time at that size. */
const LAP_MS = { service: 45_000, check: 30_000 };
/** From the failed visit to the finding. */
const NAMING_MS = 30_000;

const visitorsOf = (world, name) => world.nodes.filter((node) => !probersOf(world, name).includes(node));
const afterVisit = (lapMs) => ({ withinMs: lapMs + NAMING_MS, deadlineMs: lapMs + NAMING_MS + 30_000 });

function ruleMissingOn(world, candidates) {
  nameService(world, take(world));
  const node = take(world, candidates);
  return {
    node,
    expected: [critical('service_proxy_broken', node.name)],
    proxy: ({ client, service }) => client.node === node && service === 'user' && 'nowhere',
  };
}

const masqueradeMissingOn = (among, times) => ({
  ...FEW_PROBERS,
  ...times,
  stage(world) {
    checkDatabase(world, undefined);
    const node = take(world, among(world, 'database'));
    return {
      expected: [critical('pod_egress_broken', node.name)],
      drops: ({ from, to }) => to.program === 'database' && isPodOf(from, node),
    };
  },
});

/** On a prober whose few peers probe other targets, as nearly all do at that size. */
const masqueradeMissingAmongThousands = {
  ...masqueradeMissingOn((world) => world.nodes.slice(-1), { withinMs: 45_000, deadlineMs: 90_000 }),
  needs: { replicas: 2, set: { nodes: 20, claimedNodes: 5000, churn: 'none' } },
};

/** `then(fault)` comes once the fault has been named, and its finding must have no gap until the fix. */
const followedBy = (afterMs, stage, then) => ({
  ...FEW_PROBERS,
  needs: { replicas: 2, set: { nodes: 9, churn: 'none' } },
  share: 0.1,
  watchMs: afterMs + 110_000,
  deadlineMs: afterMs + 110_000,
  endsWithinMs: 45_000,
  stage(world) {
    const fault = stage(world);
    return { ...fault, start: () => world.clock.after(afterMs, () => then(world, fault)) };
  },
});

const withFewProbers = (kind, more) => ({ ...SERVICE_FAULTS[kind], ...FEW_PROBERS, ...more });

export const PROBER_FAULTS = {
  'database-down-with-few-probers': withFewProbers('database-down', { withinMs: 15_000, endsWithinMs: 30_000 }),
  'backend-dropped-with-few-probers': withFewProbers('service-backend-dropped', { withinMs: 40_000 }),
  // Each prober tries a NodePort once in two or three minutes.
  'nodeport-blocked-with-few-probers': withFewProbers('nodeport-blocked', { withinMs: 150_000, deadlineMs: 200_000 }),
  // Only the backend's own node uses it, so this waits for that node's visit or for a prober's direct connect.
  'local-only-backend-dropped-with-few-probers': {
    ...DISTRIBUTION_FAULTS['local-only-backend-dropped'],
    ...FEW_PROBERS,
    ...afterVisit(LAP_MS.service),
  },
  'masquerade-missing-on-a-prober': masqueradeMissingOn(probersOf, { withinMs: 30_000 }),
  'masquerade-missing-on-a-visitor': masqueradeMissingOn(visitorsOf, afterVisit(LAP_MS.check)),
  'masquerade-missing-among-thousands': masqueradeMissingAmongThousands,
  'database-closed-to-pods-among-thousands': {
    ...masqueradeMissingAmongThousands,
    stage(world) {
      checkDatabase(world, undefined);
      return {
        expected: [critical('custom_check_failing', 'database')],
        drops: ({ from, to }) => to.program === 'database' && from.net === 'pod',
      };
    },
  },
  'service-fails-from-a-visitor': {
    ...FEW_PROBERS,
    ...afterVisit(LAP_MS.service),
    endsWithinMs: 45_000,
    stage: (world) => ruleMissingOn(world, visitorsOf(world, SERVICE_KEY)),
  },
  'visitor-replaced-during-its-fault': followedBy(
    LAP_MS.service + NAMING_MS + 15_000,
    (world) => ruleMissingOn(world, visitorsOf(world, SERVICE_KEY)),
    (world, { node }) => Object.values(node.agents).forEach((pod) => replaceAgent(world, pod, 20_000)),
  ),
  'probers-replaced-during-a-fault': followedBy(
    30_000,
    (world) => {
      nameService(world, take(world));
      const probers = probersOf(world, SERVICE_KEY);
      const leaving = take(
        world,
        withoutReplica(world).filter((node) => probers.includes(node)),
      );
      return {
        leaving,
        staying: probers.filter((node) => node !== leaving),
        home: take(world, visitorsOf(world, SERVICE_KEY)),
        expected: [critical('custom_check_failing', SERVICE_NAME)],
        drops: ({ to }) => to.program === 'web',
      };
    },
    (world, { leaving, staying }) => {
      scaleDown(world, leaving);
      for (const node of staying) rollOut(world, [node]);
    },
  ),
};
