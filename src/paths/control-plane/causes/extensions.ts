// What the causes about webhooks and aggregated APIs share.
import type { Evidence } from '../../../engine/evidence.ts';
import type { Explanation } from '../../../engine/explain/cause.ts';
import { command, local } from '../../../engine/explain/commands.ts';
import { connect } from '../../../engine/explain/retest.ts';
import type { Fault } from '../../../engine/fault.ts';
import type { ApiExtension } from '../../../model/cluster-wide.ts';
import { serviceLabel } from '../../../model/service.ts';
import { listOf } from '../../../util/text.ts';
import { backendNames, showEndpoints } from '../../services/observations.ts';

/** A tunnel's restart is over by then. */
export const TUNNEL_HOLD_MS = 15_000;
/** A backend is ready within this time of its install or restart, as a rule. */
const NO_BACKEND_HOLD_MS = 45_000;
const EMPTY_READS_APART_MS = 25_000;

export const extensionsOn = (path: string, { inventory }: Pick<Evidence, 'inventory'>): ApiExtension[] =>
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
    holdMs: TUNNEL_HOLD_MS,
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
  const words = { ...about(extension), holdMs: NO_BACKEND_HOLD_MS };
  if (missing) return { ...words, why: 'that Service does not exist' };
  if (lacksPort) return { ...words, why: `that Service has no port ${port}` };
  if (backends?.length !== 0) return undefined;
  // One read may have fallen into a restart, so a later one must say the same.
  const holdMs = Math.max(words.holdMs, EMPTY_READS_APART_MS + wallClock - listedAt);
  return { ...words, holdMs, why: 'it has no ready backend' };
}

export function unavailableExtension(extension: ApiExtension): Words | undefined {
  const { unavailable } = extension;
  if (!unavailable) return undefined;
  const why = `the API server says ${unavailable.reason}: ${unavailable.message}`;
  return { ...about(extension), holdMs: NO_BACKEND_HOLD_MS, why };
}
