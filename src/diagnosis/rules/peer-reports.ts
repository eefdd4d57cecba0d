import { hostPort } from '../../model/address.ts';
import { groupBy } from '../../util/groups.ts';
import { isTroubled, type Observation } from '../../model/observation.ts';
import type { Cause } from '../../model/terms.ts';
import { symptomsOf } from '../blame.ts';
import type { Evidence, Rule, Verdict } from '../evidence.ts';
import { isDown, isEcho, targetsPod, wasLost } from '../select.ts';
import { LOSS_ENDS_MS } from '../statistics.ts';
import { command, describeNode, measurements } from '../words.ts';

interface Report {
  says: string;
  /** What the fault looks like from another node. */
  looksLike: (observation: Observation) => boolean;
}

const onItsPods = (o: Observation): boolean => targetsPod(o) || o.path === 'dns' || o.path === 'service';

/** Causes that a node can read off itself, and its peers could only guess. */
const FROM_INSIDE: Partial<Record<Cause, Report>> = {
  conntrack_full: { says: 'its connection-tracking table is full', looksLike: () => true },
  forwarding_off: { says: 'IP forwarding is off, so nothing reaches its pods', looksLike: onItsPods },
  pod_network_missing: { says: 'it has no pod network', looksLike: onItsPods },
  api_unreachable_from_pods: {
    says: 'its pods cannot reach the API servers',
    looksLike: (o) => o.variant === 'host' && onItsPods(o),
  },
};

/** A node sees its own loss on every path, long before a peer has samples enough. */
const SEEN_SOONER: Partial<Record<Cause, Report>> = {
  packet_loss: { says: 'it loses packets to all its peers', looksLike: () => true },
};

/** Takes a peer's word for why it fails, so that one incident has one cause on every node. */
const believing =
  (reports: Partial<Record<Cause, Report>>, mostClaims: number): Rule =>
  (evidence, open) => {
    const claims = [...evidence.notes].flatMap(([node, { ownCause }]) => {
      const report = ownCause && reports[ownCause];
      return report && node !== evidence.inventory.node ? [{ node, cause: ownCause, report }] : [];
    });
    return claims.length > mostClaims
      ? []
      : claims.flatMap(({ node, cause, report }) => {
          const failing = open.filter(
            (o) =>
              o.node === node &&
              o.matters &&
              isTroubled(o) &&
              o.failureAge < LOSS_ENDS_MS &&
              wasLost(o) &&
              report.looksLike(o),
          );
          // A peer's word only ever supports probes that fail from here.
          const confirmed = groupBy(failing, ({ family }) => family).filter(
            (own) => own.some(isDown) || own.length > 1,
          );
          return confirmed.map((own) => believed(evidence, node, cause, report, own));
        });
  };

function believed(evidence: Evidence, node: string, cause: Cause, report: Report, failing: Observation[]): Verdict {
  const follows = symptomsOf(
    evidence,
    { subject: node, subjectKind: 'node', peers: [node], here: false },
    (failing[0] as Observation).family,
  );
  const address = evidence.observations.find((o) => o.node === node && o.path === 'node_ip' && isEcho(o))?.address;
  return {
    cause,
    subject: node,
    subjectKind: 'node',
    severity: 'critical',
    explains: (o) => report.looksLike(o) && follows(o),
    summary: `${node} reports that ${report.says}.`,
    evidence: measurements(failing),
    next: [
      address
        ? `${command`curl ${hostPort({ address, port: evidence.settings.httpPort })}`}  # its own evidence`
        : describeNode(node),
    ],
  };
}

export const reportedFromInside = believing(FROM_INSIDE, Infinity);
/** When several claim it, it is the cluster's loss, and this node will find so itself. */
export const reportedLoss = believing(SEEN_SOONER, 1);
