import { groupBy, groupsOf } from '../../util/groups.ts';
import { isServing } from '../../model/inventory.ts';
import { isTroubled, type Observation } from '../../model/observation.ts';
import { ownNode, WHOLE_CLUSTER } from '../blame.ts';
import {
  NEW_AGENT_GRACE_MS,
  PARTIAL_HOLD_MS,
  type Evidence,
  type Reservation,
  type Rule,
  type Verdict,
} from '../evidence.ts';
import { areSound, failOnTheirOwn, from, isClusterDns, isDown, isEcho, isReplica, workedSince } from '../select.ts';
import { command, dnsPods, measurements } from '../words.ts';
import { isNodeLocal } from './service-proxy.ts';

/** For an agent to be replaced, and its failures to begin to count. */
const AGENT_RESTART_HOLD_MS = 15_000 + NEW_AGENT_GRACE_MS;

const isDns = (o: Observation): boolean => o.path === 'dns' || isReplica(o);
const isWrong = (o: Observation): boolean =>
  o.reason === 'wrong_answer' || (o.reason === 'dns_rcode' && o.detail === 'NXDOMAIN');

function dig({ inventory }: Evidence, o: Observation): string {
  const name =
    o.path === 'dns'
      ? o.target.slice(0, o.target.lastIndexOf('@'))
      : `kubernetes.default.svc.${inventory.dns.clusterDomain}.`;
  return command`dig ${`@${o.address}`} -p ${o.port} ${name}` + (o.protocol === 'tcp' ? ' +tcp' : '');
}

/** `dns` fails outright, and no replica does better. */
export const dnsDown: Rule = (evidence, open) => {
  const replicasLike = (o: Observation): Observation[] =>
    from(o.variant, evidence.observations).filter((r) => isReplica(r) && r.protocol === o.protocol);
  const hopeless = (o: Observation): boolean => {
    const replicas = replicasLike(o);
    return (
      isNodeLocal(o) ||
      replicas.length === 0 ||
      (replicas.some(({ state }) => state !== 'up') && !replicas.some((r) => r.state === 'up' && workedSince(r, [o])))
    );
  };
  const failing = open.filter((o) => isClusterDns(o) && isDown(o) && !isWrong(o) && hopeless(o));
  const sample = failing[0];
  if (!sample) return [];

  const { node, dns } = evidence.inventory;
  const replicas = replicasLike(sample);
  const worksOnHost = from('host', open).some(
    (o) =>
      isClusterDns(o) &&
      o.address === sample.address &&
      o.protocol === sample.protocol &&
      o.state === 'up' &&
      workedSince(o, failing),
  );
  const cacheAlone = isNodeLocal(sample) && areSound(replicas, failing);
  const state =
    replicas.length > 0
      ? 'no replica answers directly either'
      : dns.replicas.some(isServing)
        ? 'no replica has been tried directly'
        : dns.replicas.length > 0
          ? 'no replica is ready'
          : 'the cluster has no DNS replica';
  return [
    {
      cause: 'dns_down',
      ...(worksOnHost || cacheAlone ? ownNode(evidence) : WHOLE_CLUSTER),
      severity: 'critical',
      explains: (o) => isDns(o) && !isWrong(o),
      summary: cacheAlone
        ? `The local DNS cache on ${node} (${sample.address}) does not answer, though the cluster's replicas do.`
        : worksOnHost
          ? `Pods on ${node} get no DNS from ${sample.address}, though the node itself does.`
          : `Cluster DNS at ${sample.address} is down: ${state}.`,
      evidence: [...measurements(failing), ...measurements(replicas)],
      next: [dnsPods(evidence), ...(worksOnHost ? ['kubectl get networkpolicy -A'] : []), dig(evidence, sample)],
    },
  ];
};

/** One replica against the others. */
export const dnsReplicas: Rule = (evidence, open) => {
  const replicas = [...groupsOf(open.filter(isReplica), ({ target }) => target)];
  const sick = replicas.filter(([, checks]) => failOnTheirOwn(checks, open));
  const failing = sick.flatMap(([, checks]) => checks.filter(isTroubled));
  if (sick.length === 0) return [];
  const rest = replicas.filter((replica) => !sick.includes(replica)).flatMap(([, checks]) => checks);
  // The others may be about to follow.
  if (rest.length > 0 && !rest.some((o) => o.state === 'up' && workedSince(o, failing))) return [{ explains: isDns }];
  if (rest.length === 0 && sick.length > 1 && failing.every(isWrong)) return [];

  return sick.map(([pod, checks]): Verdict | Reservation => {
    const own = checks.filter(isTroubled);
    const sample = (own.find(isDown) ?? own[0]) as Observation;
    const explains = (o: Observation): boolean =>
      isReplica(o) ? o.target === pod : o.path === 'dns' && isWrong(o) === isWrong(sample);
    const neighbour = evidence.observations.filter(
      (o) =>
        o.path === 'pod' &&
        isEcho(o) &&
        o.node === sample.node &&
        o.family === sample.family &&
        o.variant === sample.variant,
    );
    if (neighbour.length > 0 && neighbour.every((o) => !isDown(o) && !workedSince(o, own))) return { explains };
    // It answers the other variant, so the way there may be at fault, and the agent that would tell is restarting.
    const mayBeTheWay =
      neighbour.length === 0 &&
      areSound(
        checks.filter(({ variant }) => variant !== sample.variant),
        own,
      );
    const { dnsNamespace } = evidence.settings;
    return {
      cause: isWrong(sample) ? 'dns_wrong_answer' : 'dns_replica_failing',
      subject: pod,
      subjectKind: 'pod',
      node: sample.node,
      severity: 'critical',
      explains,
      holdMs: mayBeTheWay ? AGENT_RESTART_HOLD_MS : isDown(sample) ? undefined : PARTIAL_HOLD_MS,
      summary: `DNS replica ${pod}${sample.node ? ` on ${sample.node}` : ''} is Ready but ${isWrong(sample) ? 'gives wrong answers' : 'does not answer properly'}, so its share of all lookups fails.`,
      evidence: [
        ...measurements(own),
        ...measurements(from(sample.variant, open).filter(isClusterDns)),
        ...measurements(from(sample.variant, rest).slice(0, 2)),
        ...measurements(neighbour),
      ],
      next: [
        command`kubectl -n ${dnsNamespace} logs --tail=50 ${pod}`,
        dig(evidence, sample),
        command`kubectl -n ${dnsNamespace} delete pod ${pod}`,
      ],
    };
  });
};

/** The nameserver answers, and the answer is not the right one. */
export const dnsWrongAnswer: Rule = (evidence, open) => {
  const clusterDns = open.filter(isClusterDns);
  const wrong = open.filter(
    (o) => isDns(o) && isTroubled(o) && (isWrong(o) || (o.role === 'user' && areSound(clusterDns, [o]))),
  );
  const failing = groupBy(wrong, ({ target }) => target)
    .filter((checks) => failOnTheirOwn(checks, open))
    .flat();
  const sample = failing.find(({ path }) => path === 'dns') ?? failing[0];
  if (!sample) return [];
  const replicas = open.filter(isReplica);
  const intercepted = isClusterDns(sample) && areSound(replicas, failing);
  if (isClusterDns(sample) && replicas.length > 0 && !intercepted && !failing.some(isReplica))
    return [{ explains: isDns }];
  const { node } = evidence.inventory;
  return [
    {
      cause: 'dns_wrong_answer',
      ...(intercepted ? ownNode(evidence) : WHOLE_CLUSTER),
      severity: 'critical',
      explains: (o) => wrong.includes(o),
      holdMs: isDown(sample) ? undefined : PARTIAL_HOLD_MS,
      summary:
        sample.role === 'user'
          ? `${sample.target} does not resolve, though the cluster's own names do: its record or the upstream resolver is at fault.`
          : intercepted
            ? `On ${node}, ${sample.address} gives a wrong answer while the replicas give the right one: a cache or another server answers in their place.`
            : 'Cluster DNS gives a wrong answer for the kubernetes Service: its configuration or the cluster domain is wrong.',
      evidence: [...measurements(failing), ...(intercepted ? measurements(replicas) : [])],
      next: [
        dig(evidence, sample),
        command`kubectl -n ${evidence.settings.dnsNamespace} get configmap coredns -o yaml`,
      ],
    },
  ];
};
