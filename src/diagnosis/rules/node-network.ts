import type { Observation } from '../../model/observation.ts';
import { FAMILIES, type Family } from '../../model/terms.ts';
import { listOf } from '../../util/text.ts';
import { assignBlame, hearsay, ownNode, ownOrCluster, symptomsOf, type Blame } from '../blame.ts';
import type { Evidence, Reservation, Rule, Verdict } from '../evidence.ts';
import { nodeLines, routeLines } from '../fact-words.ts';
import { isReached, isSilent, on, signsOfLife, splitPeers } from '../peers.ts';
import { isApiServer, isDown, isEcho, viewFrom, wasLost, workedSince } from '../select.ts';
import { command, describeNode, measurements, onNode, overFamily } from '../words.ts';
import { portFiltered } from './filtered.ts';

/** Node addresses that do not answer: a dead node, a partition, or only a firewall in front of our ports. */
export const silentNodes: Rule = (evidence, open) =>
  FAMILIES.flatMap((family): (Verdict | Reservation)[] => {
    const echoes = open.filter((o) => o.path === 'node_ip' && isEcho(o) && o.family === family);
    const { bad, good, unsure, failing } = splitPeers(
      evidence,
      viewFrom('host', evidence.observations, echoes),
      isSilent,
      isReached,
    );
    if (bad.length === 0) return [];

    const podAnswers = (silent: Observation): boolean =>
      evidence.observations.some(
        (o) => o.path === 'pod' && o.node === silent.node && o.family === family && workedSince(o, [silent]),
      );
    // Seen from a pod alone, this may as well be the pod network.
    if (failing.some((o) => o.variant === 'pod' && (good.length === 0 || podAnswers(o)))) return [];

    const apiAnswers = evidence.observations.some(
      (o) => isApiServer(o) && o.node !== evidence.inventory.node && o.family === family && workedSince(o, failing),
    );
    const onlyOurPorts = good.length === 0 && apiAnswers && failing.every(podAnswers);
    const dead = failing.filter((o) => !onlyOurPorts && signsOfLife(evidence, o).length === 0);
    const kubeletFails = ({ address }: Observation): boolean =>
      evidence.observations.some((o) => o.role === 'kubelet' && o.address === address && o.state !== 'up');
    if (unsure || !dead.every(kubeletFails)) return [{ explains: (o) => o.family === family && wasLost(o) }];

    const deadNodes = bad.filter((node) => on([node], dead).length > 0);
    const filtered = bad.filter((node) => !deadNodes.includes(node));
    // With one peer there is no third party, so the API decides who is cut off.
    const whenAll = (): Pick<Blame, 'subject' | 'subjectKind'> =>
      bad.length === 1 && (apiAnswers || hostsApi(evidence))
        ? { subject: bad.join(), subjectKind: 'node' }
        : ownNode(evidence);
    return [
      ...assignBlame(evidence, deadNodes, [...good, ...filtered], whenAll).map((blame) =>
        unreachable(evidence, blame, family, on(blame.peers, failing)),
      ),
      ...assignBlame(evidence, filtered, good, () => ownOrCluster(evidence, 'node', family)).map((blame) =>
        portFiltered(evidence, blame, on(blame.peers, failing)),
      ),
    ];
  });

const hostsApi = ({ inventory }: Evidence): boolean =>
  inventory.controlPlane.some(({ name }) => name === inventory.node);

function unreachable(evidence: Evidence, blame: Blame, family: Family, failing: Observation[]): Verdict {
  const { subject, subjectKind, peers, here } = blame;
  const { node: self, zone } = evidence.inventory;
  const address = failing[0]?.address ?? '';
  const over = overFamily(evidence, family);
  const common = {
    subject,
    subjectKind,
    severity: 'critical' as const,
    explains: symptomsOf(evidence, blame, family),
    evidence: [
      ...measurements(
        evidence.observations.filter(
          (o) =>
            o.path === 'node_ip' &&
            isDown(o) &&
            failing.some((silent) => silent.address === o.address && silent.variant === o.variant),
        ),
      ),
      ...hearsay(evidence, blame, 'node', family),
      ...routeLines(evidence, address),
      ...nodeLines(evidence, subject),
    ],
  };
  const trace = onNode(self, command`traceroute -n ${address}`, 'where the packets stop');
  if (subjectKind === 'zone') {
    return {
      ...common,
      cause: 'zone_partition',
      summary: `Zone ${zone} cannot reach ${here ? 'any other zone' : `zone ${subject}`}${over}: ${listOf(peers)} are silent, while other nodes answer.`,
      next: [command`kubectl get nodes -o wide -l topology.kubernetes.io/zone=${subject}`, trace],
    };
  }
  return {
    ...common,
    cause: 'node_unreachable',
    summary: here
      ? `${self} reaches no other node${over}: it is cut off from the network.`
      : `${subject} does not answer on its node address${over}, on any port: it is down or cut off from the network.`,
    next: [describeNode(subject), trace],
  };
}
