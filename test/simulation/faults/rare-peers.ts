import { PORTS } from '../world.ts';
import { critical, isPodOf, take, withoutReplica } from './parts.ts';
import { checkDatabase, onAllNodes, SERVICE_FAULTS } from './services.ts';
import { ONLY_WORKERS } from './thousands.ts';

// Faults that only another node's word can place, where the other nodes probe rarely.

/** `kind`, with one node that keeps the full rate. */
const withWatcher = (kind) => ({
  ...kind,
  stage(world) {
    world.sureWatcher = take(world, withoutReplica(world));
    return kind.stage(world);
  },
});

const isToApi = (world, { server, port }) => port === PORTS.api && world.servers.some(({ place }) => place === server);
const isOn = (place, node) => place.node === node;

const barredFromApi = (cause, isBarred) => ({
  ...ONLY_WORKERS,
  deadlineMs: 400_000,
  stage(world) {
    // On this budget a peer's next probe is long in coming.
    world.settings.apiConnectBudget = 200;
    const node = world.sureWatcher ?? take(world, withoutReplica(world));
    return {
      expected: [critical(cause, node.name)],
      drops: (packet) => isBarred(packet.client, node) && isToApi(world, packet),
    };
  },
});

const masqueradeMissing = {
  ...onAllNodes(SERVICE_FAULTS['masquerade-missing']),
  ...ONLY_WORKERS,
  deadlineMs: 1_200_000,
};

const closedToPods = {
  ...ONLY_WORKERS,
  stage(world) {
    checkDatabase(world, undefined);
    return {
      expected: [critical('custom_check_failing', 'database')],
      drops: ({ from, to }) => to.program === 'database' && from.net === 'pod',
    };
  },
};

export const RARE_PEER_FAULTS = {
  'barred-from-api-among-thousands': barredFromApi('api_server_unreachable', isOn),
  'pods-barred-from-api-among-thousands': barredFromApi('api_unreachable_from_pods', isPodOf),
  'watcher-barred-from-api-among-thousands': withWatcher(barredFromApi('api_server_unreachable', isOn)),
  'masquerade-missing-for-all-nodes-check': withWatcher(masqueradeMissing),
  'masquerade-missing-with-only-peers-to-ask': masqueradeMissing,
  'all-nodes-check-closed-to-pods': withWatcher(onAllNodes(closedToPods)),
};
