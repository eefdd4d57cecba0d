import type { Observation } from '../../model/observation.ts';
import { FAMILIES } from '../../model/terms.ts';
import { assignBlame, nameOf, WHOLE_CLUSTER, type Blame } from '../blame.ts';
import { HEARSAY_HOLD_MS, type Evidence, type Reservation, type Rule, type Verdict } from '../evidence.ts';
import { on, signsOfLife, splitPeers } from '../peers.ts';
import { from, isDown, isEcho, isMesh, targetsPod, viewFrom, wasLost, workedSince } from '../select.ts';
import { command, iptablesFor, measurements, onNode } from '../words.ts';

/** A warning: the cluster's own traffic passes, and it is pathprobe that is blind. */
export function portFiltered(evidence: Evidence, blame: Blame, failing: Observation[]): Verdict {
  const sample = failing[0] as Observation;
  const { echoPort, httpPort, namespace } = evidence.settings;
  const onPods = targetsPod(sample);
  const udpOnly = sample.protocol === 'udp';
  const where = `${onPods ? 'the pods of ' : ''}${nameOf(blame)}`;
  return {
    cause: 'port_filtered',
    subject: blame.subject,
    subjectKind: blame.subjectKind,
    severity: 'warning',
    holdMs: HEARSAY_HOLD_MS,
    summary: udpOnly
      ? `A firewall passes TCP but not UDP on port ${sample.port} of ${where}, so UDP and the MTU cannot be tested there.`
      : `A firewall blocks pathprobe's port ${sample.port} ${blame.here && blame.subjectKind === 'node' ? 'from' : 'to'} ${where}, while other traffic passes.`,
    evidence: [
      ...measurements(failing),
      ...measurements(
        signsOfLife(evidence, sample)
          .filter((o) => o.path !== 'mtu')
          .slice(0, 2),
      ),
    ],
    next: [
      onPods
        ? command`kubectl -n ${namespace} get networkpolicy`
        : onNode(sample.node ?? '', `${iptablesFor(sample)} -S INPUT`, "a host firewall; else the cloud's"),
      `${onNode(evidence.inventory.node, command`nc -vz -w 2 ${sample.address} ${sample.port}`)}  # open TCP ${httpPort}, TCP and UDP ${echoPort}`,
    ],
    explains: (o) =>
      isMesh(o) &&
      targetsPod(o) === onPods &&
      o.family === sample.family &&
      blame.peers.includes(o.node ?? '') &&
      (!udpOnly || o.protocol === 'udp') &&
      (wasLost(o) || o.reason === 'refused'),
  };
}

/** TCP against UDP, to the same port. */
export const udpFiltered: Rule = (evidence, open) =>
  FAMILIES.flatMap((family) =>
    (['node_ip', 'pod'] as const).flatMap((path): (Verdict | Reservation)[] => {
      const echoes = viewFrom(
        path === 'pod' ? 'pod' : 'host',
        evidence.observations,
        open.filter((o) => o.path === path && isEcho(o) && o.family === family),
      );
      const tcpWorks = (udp: Observation): boolean =>
        echoes.some((o) => o.protocol === 'tcp' && o.address === udp.address && o.streak < 2 && workedSince(o, [udp]));
      const udp = echoes.filter((o) => o.protocol === 'udp' && (o.state === 'up' || tcpWorks(o)));
      const { bad, good, unsure, failing } = splitPeers(
        evidence,
        udp,
        (o) => isDown(o) && (wasLost(o) || o.reason === 'refused'),
        workedSince,
      );
      if (unsure) return [{ explains: (o) => isMesh(o) && o.protocol === 'udp' }];
      return assignBlame(evidence, bad, good, () => WHOLE_CLUSTER).map((blame) =>
        portFiltered(evidence, blame, on(blame.peers, failing)),
      );
    }),
  );

/** Every other node refuses, though this node's agent runs: a firewall that rejects is likelier than so many dead agents. */
export const portRejected: Rule = (evidence, open) =>
  FAMILIES.flatMap((family) => {
    const echoes = from('host', open).filter(
      (o) => o.path === 'node_ip' && isEcho(o) && o.family === family && o.protocol === 'tcp',
    );
    const { bad, good, unsure, failing } = splitPeers(
      evidence,
      echoes,
      (o) => isDown(o) && o.reason === 'refused',
      workedSince,
    );
    return bad.length < 2 || good.length > 0 || unsure
      ? []
      : [portFiltered(evidence, { ...WHOLE_CLUSTER, peers: bad, here: true }, failing)];
  });
