// What the causes about a Service's backends share.
import { hostPort } from '../../../model/address.ts';
import type { ApiExtension } from '../../../model/cluster-wide.ts';
import { knownBackends, serviceLabel, type ServiceInfo } from '../../../model/inventory.ts';
import type { Observation } from '../../../model/observation.ts';
import { distinct } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import type { Explanation } from '../../../engine/explain/cause.ts';
import { command, local, type Step } from '../../../engine/explain/commands.ts';
import type { Evidence } from '../../../engine/evidence.ts';
import type { Fault } from '../../../engine/fault.ts';
import { connect } from '../../../engine/explain/retest.ts';
import { SECONDARY } from '../../../engine/thresholds.ts';

export const showEndpoints = ({ namespace, name }: ServiceInfo): Step =>
  local(command`kubectl -n ${namespace} get endpointslices -l kubernetes.io/service-name=${name}`);

/** As `web-1 on w1 (10.0.1.5:8080)`, for each backend that these checks go to. */
export function backendNames(checks: Observation[], service: ServiceInfo): string[] {
  const backends = knownBackends(service).filter((backend) =>
    checks.some(({ address }) => address === backend.address),
  );
  return distinct(
    backends.map(
      (one) => `${one.pod ? `pod ${one.pod}` : 'the backend'}${one.node ? ` on ${one.node}` : ''} (${hostPort(one)})`,
    ),
  );
}

export const extensionsOn = (path: ApiExtension['path'], { inventory }: Evidence): ApiExtension[] =>
  inventory.clusterWide?.apiExtensions.filter((extension) => extension.path === path) ?? [];

type Words = Omit<Explanation, 'summary'> & { why: string };

function about(extension: ApiExtension): Pick<Explanation, 'subject' | 'subjectKind' | 'evidence' | 'next'> {
  return {
    subject: serviceLabel(extension),
    subjectKind: 'check',
    evidence: [`It is called for ${listOf(extension.usedBy)}`],
    next: [
      showEndpoints(extension),
      ...extension.usedBy.slice(0, 1).map((name) => local(command`kubectl describe ${name}`)),
    ],
  };
}

/** For connects from a control-plane node that fail. `why` completes a sentence about the Service. */
export function blockedExtension(fault: Fault, evidence: Evidence): (Words & { extension: ApiExtension }) | undefined {
  const [{ path, target, port, failure }] = fault.failing;
  const extension = evidence.inventory.clusterWide?.apiExtensions.find(
    (one) => one.path === path && serviceLabel(one) === target,
  );
  if (!extension) return undefined;
  const { node } = evidence.inventory;
  const backends = listOf(backendNames(fault.failing, extension), 2);
  const words = about(extension);
  return {
    ...words,
    extension,
    holdMs: SECONDARY.controlPlaneHoldMs,
    why:
      failure?.reason === 'refused'
        ? `${backends} is Ready, and refuses connections from ${node}`
        : `${backends} is Ready, and a firewall or a NetworkPolicy blocks port ${port} from ${node}`,
    next: [
      connect(fault.failing[0]),
      local(command`kubectl -n ${extension.namespace} get networkpolicy`),
      ...words.next,
    ],
  };
}

/** Undefined unless there is nothing behind it. */
export function emptyExtension(extension: ApiExtension, { wallClock }: Evidence): Words | undefined {
  const { missing, lacksPort, backends, port, listedAt = wallClock } = extension;
  const words = { ...about(extension), holdMs: SECONDARY.noBackendHoldMs };
  if (missing) return { ...words, why: 'that Service does not exist' };
  if (lacksPort) return { ...words, why: `that Service has no port ${port}` };
  if (backends?.length !== 0) return undefined;
  // One read may have fallen into a restart, so a later one must say the same.
  const holdMs = Math.max(words.holdMs, SECONDARY.emptyReadsApartMs + wallClock - listedAt);
  return { ...words, holdMs, why: 'it has no ready backend' };
}

export function unavailableExtension(extension: ApiExtension): Words | undefined {
  const { unavailable } = extension;
  if (!unavailable) return undefined;
  const why = `the API server says ${unavailable.reason}: ${unavailable.message}`;
  return { ...about(extension), holdMs: SECONDARY.noBackendHoldMs, why };
}
