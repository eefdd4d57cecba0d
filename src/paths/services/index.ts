// pathprobe's own Service, and those that the user names.
import type { Charge, Check } from '../../engine/check.ts';
import { needing } from '../../engine/explain/commands.ts';
import { connect } from '../../engine/explain/retest.ts';
import { ANY_FAILURE, ASTRAY, BLOCKED } from '../../engine/localise/failure-kinds.ts';
import { always, down, FAMILY, loss, SOURCE } from '../../engine/localise/modes.ts';
import { neverWorked, type Path } from '../../engine/path.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import { hostRoute } from '../../engine/route/route.ts';
import { serviceNamed } from '../../model/inventory.ts';
import { serviceLabel } from '../../model/service.ts';
import { probeCommon, type CommonProbe } from '../../net/common-probes.ts';
import { distinct, groupBy } from '../../util/groups.ts';
import { comparedWithApi } from '../api/index.ts';
import { PROBERS_TARGET, USER_TARGET } from '../custom/budget.ts';
import { PROBERS_CONNECTS, SERVICE_CONNECTS } from './budget.ts';
import { backendChecks, nodePortChecks, ownServiceChecks, serviceVisits, userServiceChecks } from './checks.ts';
import { provesService } from './gone.ts';
import { whyNoBackendCheck, whyNoNodePortCheck, whyNoOwnServiceCheck, whyNoServiceCheck } from './no-checks.ts';
import { localServiceLines, unusableServiceLines, whyNoHairpin } from './not-checked.ts';
import { isServiceBackend, isUserService } from './observations.ts';
import { pacedServices } from './pace.ts';
import { backendRoute, ownServiceRoute, userServiceRoute } from './routes.ts';
import nodePortBlocked from './causes/node_port_blocked.ts';
import hairpinBroken from './causes/service_hairpin_broken.ts';

const CONNECTS: [Charge, Charge] = [{ pool: PROBERS_CONNECTS, ofProber: true }, { pool: SERVICE_CONNECTS }];

/** A Service with no backend is down whatever its policies say. */
const gatedBy: Path<CommonProbe>['gatedBy'] = ({ path, target, port, node }, { inventory }) => {
  const service = serviceNamed(target, inventory.services);
  if (!service || service.backends?.length === 0) return undefined;
  const isNodePort = path === 'node_port' || (node === undefined && port !== service.port);
  return { target: serviceLabel(service), isMasqueraded: isNodePort };
};

// A Service awaits a late answer, unlike the user's own checks: a slow way is no fault of its pods.
const SERVICES = {
  group: 'Services',
  secondary: false,
  probe: probeCommon,
  timeouts: 'await-late-answer',
  comparedWith: comparedWithApi,
  gatedBy,
  toPeers: undefined,
  causes: [],
} satisfies Partial<Path<CommonProbe>>;

export const SERVICE: Path<CommonProbe> = {
  ...SERVICES,
  name: 'service',
  wireId: 8,
  meaning: 'Services',
  question: 'Do Services answer on their ClusterIPs?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'user-targets'], panel: 'services' },
  plan: (input) => [
    ...ownServiceChecks(input, 'host'),
    ...pacedServices(input).flatMap((paced) => userServiceChecks(input, paced)),
  ],
  visits: serviceVisits,
  whyNoChecks: whyNoServiceCheck,
  // pathprobe's own Service leads each node to its own pod.
  budget: [
    { pool: PROBERS_TARGET, ofProber: true },
    { pool: USER_TARGET, role: 'user' },
  ],
  countsOnce: 'always',
  // A Service's own address must work wherever its backends are.
  listing: 'never-excuses',
  // A Service counts as its clients meet it, so the probes that go straight to its backends do not.
  exportsChecks: true,
  destination: (check) => (check.role === 'user' ? { parties: ['pod', 'address'] } : directlyTo('agent')(check)),
  route: (check, topology) => (check.role === 'user' ? userServiceRoute : ownServiceRoute)(check, topology),
  faults: {
    service_rules: [down(10, { causes: BLOCKED, scopes: { ...FAMILY, ...SOURCE } }), loss(14, { causes: BLOCKED })],
    // Dearer than the whole proxy, so it is named only once other Services have been seen to work.
    local_endpoints: [down(15, { causes: BLOCKED, scopes: FAMILY })],
  },
  proves: provesService,
  notChecked: (input, proven) => [...unusableServiceLines(input, proven), ...localServiceLines(input)],
};

export const SERVICE_HAIRPIN: Path<CommonProbe> = {
  ...SERVICES,
  name: 'service_hairpin',
  wireId: 9,
  meaning: 'itself, by its Service',
  question: 'Does a pod reach itself through its own Service?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy'], panel: 'services' },
  plan: (input) => ownServiceChecks(input, 'pod'),
  whyNoChecks: (input) => whyNoOwnServiceCheck(input, 'pod'),
  budget: 'per-peer',
  countsOnce: 'family-worked',
  whyNotChecked: whyNoHairpin,
  destination: directlyTo('agent'),
  route: ownServiceRoute,
  faults: { service_hairpin: [down(10, { causes: ASTRAY, scopes: FAMILY })] },
  retest: (check) => needing('agent', connect(check)),
  causes: [hairpinBroken],
};

/** It expands to more backends of the Services with these labels. */
export const SERVICE_BACKEND: Path<CommonProbe, string[]> = {
  ...SERVICES,
  name: 'service_backend',
  wireId: 12,
  meaning: 'backends, directly',
  question: 'Do the backends of your Services answer directly?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'user-targets'], panel: 'services' },
  plan: (input, failing = []) =>
    pacedServices(input).flatMap(({ service, behind }) =>
      backendChecks(input, service, { ...behind, role: 'user' }, failing.includes(serviceLabel(service))),
    ),
  whyNoChecks: whyNoBackendCheck,
  budget: CONNECTS,
  countsOnce: 'target-worked',
  // A headless Service has no address of its own.
  proves: provesService,
  whyNotChecked: neverWorked(
    (targets) =>
      `No backend of ${targets} has ever answered this agent directly, so only the Service's address is checked.`,
  ),
  destination: directlyTo('pod', 'address'),
  route: backendRoute,
  // A node's way to its own pods passes none of the rules that pods' traffic does.
  faults: { backend: [down(9.5, { causes: BLOCKED, scopes: { fromPod: 1.5 } }), loss(14, { causes: BLOCKED })] },
  expand(faults, { inventory }) {
    const services = faults
      .flatMap(({ failing }) => failing.filter((check) => isUserService(check) || isServiceBackend(check)))
      .flatMap(({ target }) => serviceNamed(target, inventory.services) ?? []);
    return services.length > 0 ? distinct(services.map(serviceLabel)).sort() : undefined;
  },
};

/** NodePorts are often open on workers alone. */
const openOnNode = ({ target, family, node }: Check): string => `NodePort of ${target} on ${node} ${family}`;

export const NODE_PORT: Path<CommonProbe> = {
  name: 'node_port',
  wireId: 21,
  meaning: 'NodePorts of other nodes',
  question: 'Do the NodePorts of other nodes answer?',
  monitoring: { dependsOn: ['node', 'pod-network', 'service-proxy', 'user-targets'], panel: 'services' },
  group: 'Services',
  secondary: true,
  plan: (input) => pacedServices(input).flatMap((paced) => nodePortChecks(input, paced)),
  whyNoChecks: whyNoNodePortCheck,
  probe: probeCommon,
  budget: CONNECTS,
  countsOnce: 'target-worked',
  proves: (check) => [openOnNode(check)],
  mustWork: (check, _, workedHere) => workedHere(openOnNode(check)),
  whyNotChecked: neverWorked(
    (targets) =>
      `The NodePort of ${targets} has never answered this agent on another node. A firewall may close it on purpose.`,
  ),
  timeouts: 'may-be-slowness',
  exportsTargets: true,
  destination: directlyTo('address'),
  gatedBy,
  route: hostRoute,
  // Behind a NodePort is the Service, as the node that has the port reaches it.
  prerequisites: (check, topology) => userServiceRoute({ ...check, source: check.node ?? check.source }, topology),
  comparable: (checks) => groupBy(checks, ({ target }) => target),
  faults: {
    node: [
      down(11, { causes: ANY_FAILURE, hits: ['inbound'], scopes: FAMILY }),
      down(11.5, { causes: ANY_FAILURE, hits: ['outbound'], scopes: FAMILY }),
    ],
    zone: always(13, FAMILY),
  },
  toPeers: undefined,
  causes: [nodePortBlocked],
};
