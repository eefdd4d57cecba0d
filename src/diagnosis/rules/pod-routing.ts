import type { Observation } from '../../model/observation.ts';
import { FAMILIES, type Family, type Variant } from '../../model/terms.ts';
import { listOf } from '../../util/text.ts';
import { assignBlame, hearsay, nameOf, ownNode, ownOrCluster, symptomsOf, type Blame } from '../blame.ts';
import { HEARSAY_HOLD_MS, type Evidence, type Reservation, type Rule, type Verdict } from '../evidence.ts';
import { interfaceTo, nodeLines, routeLines, routeTo } from '../fact-words.ts';
import { isReached, isSilent, on, signsOfLife, splitPeers } from '../peers.ts';
import { crossesPodNetwork, from, isEcho, targetsPod, viewFrom, wasLost } from '../select.ts';
import { command, iptablesFor, measurements, onNode, overFamily, podsOn } from '../words.ts';
import { portFiltered } from './filtered.ts';

/** When only hosts fail to reach pods, the pods' node usually finds a better cause in this time. */
const HOST_ONLY_HOLD_MS = 10_000;

/** Node against pod: a peer's address answers, and its pod's does not. */
const silentPods =
  (variant: Variant): Rule =>
  (evidence, open) =>
    FAMILIES.flatMap((family): (Verdict | Reservation)[] => {
      const checks = open.filter((o) => isEcho(o) && o.family === family);
      const pods = from(variant, checks).filter(targetsPod);
      const { bad, good, unsure, failing } = splitPeers(evidence, pods, isSilent, isReached);
      if (bad.length === 0) return [];

      const nodeChecks = (silent: Observation): Observation[] => {
        const all = on([silent.node ?? ''], checks).filter((o) => !targetsPod(o));
        // Until the host agent probes that node too, the pod's view serves, if the pod reaches anything.
        return good.length > 0 ? viewFrom('host', all) : from('host', all);
      };
      const nodeInDoubt = (silent: Observation): boolean =>
        nodeChecks(silent).length > 0 && !nodeChecks(silent).some((o) => isReached(o, [silent]));
      if (unsure || failing.some(nodeInDoubt))
        return [{ explains: (o) => o.family === family && wasLost(o) && crossesPodNetwork(o) }];

      const filtered = bad.filter((node) => on([node], failing).every((o) => signsOfLife(evidence, o).length > 0));
      const unrouted = bad.filter((node) => !filtered.includes(node));
      const whenAll = (): Pick<Blame, 'subject' | 'subjectKind'> => ownOrCluster(evidence, 'pod', family);
      const podViewIsFine = variant === 'host' && from('pod', evidence.observations).length > 0;
      return [
        ...assignBlame(evidence, filtered, [...good, ...unrouted], whenAll).map((blame) =>
          portFiltered(evidence, blame, on(blame.peers, failing)),
        ),
        ...assignBlame(evidence, unrouted, [...good, ...filtered], whenAll).map((blame) => {
          const own = on(blame.peers, failing);
          const verdict = routingBroken(evidence, blame, family, own, own.flatMap(nodeChecks));
          const located = lacksRoute(evidence, own, on(good, pods)) ? missingRoute(evidence, verdict, blame) : verdict;
          return podViewIsFine ? { ...located, holdMs: HOST_ONLY_HOLD_MS } : located;
        }),
      ];
    });

export const podsSilentToPods = silentPods('pod');
export const podsSilentToHost = silentPods('host');

/** The node cannot reach its own pod: the bridge or the veth pair. */
export const localPodSilent: Rule = (evidence, open) => {
  const { node } = evidence.inventory;
  const failing = from('host', open).filter(
    (o) => o.path === 'pod' && o.node === node && isSilent(o) && signsOfLife(evidence, o).length === 0,
  );
  return failing.map((sample): Verdict => ({
    ...routingBroken(evidence, { ...ownNode(evidence), peers: [], here: true }, sample.family, [sample], []),
    summary: `${node} cannot reach its own pods${overFamily(evidence, sample.family)}: its pod bridge, routes or firewall are broken.`,
    explains: (o) =>
      o.family === sample.family &&
      wasLost(o) &&
      (o.variant === 'pod' || (crossesPodNetwork(o) && (!o.node || o.node === node))),
  }));
};

/** This node has a route of its own to the pods that answer, and none to those that do not. */
function lacksRoute(evidence: Evidence, failing: Observation[], working: Observation[]): boolean {
  const isSpecific = ({ address }: Observation): boolean | undefined => {
    const route = routeTo(evidence, address);
    return route && route.prefix !== undefined && route.prefix !== 'default' && route.interface !== undefined;
  };
  return (
    working.length > 0 && working.every((o) => isSpecific(o) === true) && failing.every((o) => isSpecific(o) === false)
  );
}

function missingRoute(evidence: Evidence, verdict: Verdict, blame: Blame): Verdict {
  const { node } = evidence.inventory;
  return {
    ...verdict,
    ...ownNode(evidence),
    summary: `${node} lacks its route to the pods of ${listOf(blame.peers)}, though it has one to other nodes' pods.`,
  };
}

function routingBroken(
  evidence: Evidence,
  blame: Blame,
  family: Family,
  failing: Observation[],
  nodeChecks: Observation[],
): Verdict {
  const sample = failing[0] as Observation;
  const self = evidence.inventory.node;
  const follows = symptomsOf(evidence, blame, family);
  const tunnel = tunnelTo(evidence, sample.address);
  const over = overFamily(evidence, family);
  const culprit = blame.subjectKind === 'node' ? blame.subject : self;
  const nodeUnknown = !blame.here && !evidence.observations.some((o) => o.path === 'node_ip' && o.node === sample.node);
  const mechanism = tunnel
    ? `the ${tunnel.name} tunnel is blocked or down`
    : 'pod routes are missing, or a firewall drops pod traffic';
  return {
    // With no host agent there, only Kubernetes can say that the whole node is gone.
    cause: nodeUnknown && nodeLines(evidence, blame.subject).length > 0 ? 'node_unreachable' : 'pod_routing_broken',
    subject: blame.subject,
    subjectKind: blame.subjectKind,
    severity: 'critical',
    holdMs: blame.here ? HEARSAY_HOLD_MS : undefined,
    explains: (o) =>
      follows(o) && (blame.here ? crossesPodNetwork(o) : targetsPod(o) || o.path === 'dns' || o.path === 'service'),
    summary:
      blame.subjectKind === 'cluster'
        ? `Pods cannot reach pods on any other node${over}: ${mechanism}.`
        : `Traffic between the pods of ${nameOf(blame)} and other nodes is lost${over}: ${nodeUnknown ? 'the node is down, or ' : ''}${mechanism}.`,
    evidence: [
      ...measurements(failing),
      ...measurements(nodeChecks.filter(({ node }) => node === sample.node)),
      ...hearsay(evidence, blame, 'pod', family),
      ...routeLines(evidence, sample.address),
      ...(tunnel?.lines ?? []),
      ...nodeLines(evidence, blame.subject),
    ],
    next: [
      ...(tunnel?.ports.map((port) =>
        onNode(culprit, `tcpdump -ni any udp port ${port}`, `the tunnel needs UDP ${port} between nodes`),
      ) ?? []),
      onNode(
        self,
        command`traceroute -n ${sample.address}`,
        tunnel ? undefined : "stops at the router: check the cloud's route table",
      ),
      onNode(culprit, `${iptablesFor(sample)} -S FORWARD`, 'a firewall on the node'),
      `${podsOn(culprit)}  # is the network plugin well?`,
    ],
  };
}

function tunnelTo(evidence: Evidence, address: string): { name: string; lines: string[]; ports: number[] } | undefined {
  const link = interfaceTo(evidence, address);
  if (!link?.tunnel) return undefined;
  const { recent } = link;
  const lines = recent
    ? [
        `${link.name} (${link.tunnel}) sent ${recent.sent} packets and received ${recent.received} in ${Math.round(recent.seconds)} s`,
      ]
    : [];
  return { name: link.name, lines, ports: evidence.facts.host?.tunnelPorts.slice(0, 2) ?? [] };
}
