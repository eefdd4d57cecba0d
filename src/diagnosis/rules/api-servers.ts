import { groupBy, groupsOf } from '../../util/groups.ts';
import { isTroubled, type Observation } from '../../model/observation.ts';
import type { Cause } from '../../model/terms.ts';
import { listOf, plain } from '../../util/text.ts';
import { ownNode, WHOLE_CLUSTER } from '../blame.ts';
import { PARTIAL_HOLD_MS, type Evidence, type Reservation, type Rule, type Verdict } from '../evidence.ts';
import {
  failOnTheirOwn,
  isApiServer,
  isDown,
  viewFrom,
  wasTurnedAway,
  wentUnanswered,
  workedSince,
} from '../select.ts';
import { isLossy, tally } from '../statistics.ts';
import { testimony } from '../witnesses.ts';
import { addressOf, command, measurements, onNode } from '../words.ts';

/** A restart in an upgrade is over well within this. */
const RESTART_MS = 300_000;
/** The `/readyz` checks that fail while a server stops or starts. */
const RESTART_CHECKS = /shutdown|poststarthook|informer-sync|autoregister/;

interface Ailment {
  cause: Cause;
  shows: (o: Observation) => boolean;
  /** Its other symptoms, on the same server and on whatever balances over it. */
  spreads: (o: Observation) => boolean;
  isRestart: (failing: Observation[]) => boolean;
  says: (sample: Observation) => string;
  next: (sample: Observation) => string[];
}

const serverLogs = ({ node }: Observation): string[] =>
  node ? [command`kubectl -n kube-system logs --tail=50 kube-apiserver-${node}`] : [];
const readyz = (o: Observation): string => command`curl -k -m 10 ${`https://${addressOf(o)}/readyz?verbose`}`;
const cannotConnect = (o: Observation): boolean => wentUnanswered(o) || wasTurnedAway(o);
const answersBadly = (o: Observation): boolean =>
  o.protocol === 'https' &&
  (o.reason === 'not_ready' || o.reason === 'no_reply' || (o.reason === 'http_status' && Number(o.detail) >= 500));

const UNREACHABLE: Ailment = {
  cause: 'api_server_unreachable',
  shows: (o) => o.protocol === 'tcp' && cannotConnect(o),
  spreads: (o) => cannotConnect(o) || answersBadly(o),
  isRestart: (failing) => failing.every(wasTurnedAway),
  says: (o) =>
    wasTurnedAway(o)
      ? 'refuses connections: it is stopped or restarting'
      : 'does not answer: something drops the traffic to its port',
  next: (o) => [
    readyz(o),
    ...(o.node ? [onNode(o.node, command`ss -ltn sport = :${o.port}`, 'is it listening?')] : []),
    ...serverLogs(o),
  ],
};

const NOT_READY: Ailment = {
  cause: 'api_server_not_ready',
  shows: answersBadly,
  spreads: answersBadly,
  isRestart: (failing) =>
    failing.some(({ reason, detail }) => reason === 'not_ready' && RESTART_CHECKS.test(detail ?? '')),
  says: (o) =>
    o.reason === 'not_ready' && o.detail
      ? `accepts connections but is not ready (failed: ${plain(o.detail.replaceAll(',', ', '), 80)}), so a balancer that checks only TCP would still feed it`
      : 'accepts connections but does not answer that it is ready',
  next: (o) => [readyz(o), ...serverLogs(o)],
};

const BAD_CERTIFICATE: Ailment = {
  cause: 'api_certificate_invalid',
  shows: (o) => o.reason === 'tls',
  spreads: (o) => o.reason === 'tls',
  isRestart: () => false,
  says: () => 'has a certificate that does not verify: it has expired, lacks a name, or comes from another CA',
  next: (o) => [
    command`openssl s_client -connect ${addressOf(o)} </dev/null | openssl x509 -noout -dates -issuer -ext subjectAltName`,
  ],
};

const isFront = (o: Observation): boolean => o.path === 'service_vip' || (isApiServer(o) && !o.node);

/** One server against the others. */
const onServers =
  (ailment: Ailment): Rule =>
  (evidence, open): (Verdict | Reservation)[] => {
    const all = viewFrom('host', evidence.observations, open).filter((o) => isApiServer(o) && o.node);
    const servers = [...groupsOf(all, ({ node }) => node ?? '')];
    const ails = (checks: Observation[]): Observation[] => checks.filter((o) => isTroubled(o) && ailment.shows(o));
    const sick = servers.filter(([, checks]) => failOnTheirOwn(ails(checks), open));
    const failing = sick.flatMap(([, checks]) => ails(checks));
    if (sick.length === 0) return [];

    const others = servers.filter((server) => !sick.includes(server)).map(([, checks]) => checks);
    // The rest may be about to follow, and then it is one incident.
    if (others.length > 0 && others.every((checks) => ails(checks).some(({ state }) => state === 'suspect')))
      return [{ explains: (o) => isFront(o) || isApiServer(o) }];
    const remote = sick.filter(([node]) => node !== evidence.inventory.node);
    const alone =
      ailment === UNREACHABLE &&
      others.every((checks) => checks[0]?.node === evidence.inventory.node) &&
      failsOnlyHere(evidence, failing);
    if (alone || (others.length === 0 && sick.length > 1)) {
      const who = `The API server on each of ${listOf((alone ? remote : sick).map(([node]) => node))}`;
      return [
        {
          ...verdict(evidence, ailment, failing, who),
          ...(alone ? cutOffFromApi(evidence) : WHOLE_CLUSTER),
          severity: 'critical' as const,
        },
      ];
    }
    return sick.map(([node, checks]): Verdict => ({
      ...verdict(evidence, ailment, ails(checks), `The API server on ${node}`),
      subject: node,
      subjectKind: 'node',
    }));
  };

/** What is left when no node can be named: a balancer, a managed control plane, or a VIP whose backends are not known. */
const onFronts =
  (ailment: Ailment): Rule =>
  (evidence, open): (Verdict | Reservation)[] => {
    const view = viewFrom('host', evidence.observations, open);
    const servers = evidence.observations.filter(isApiServer);
    const failing = view.filter(
      (o) => isFront(o) && (isApiServer(o) || servers.length === 0) && isTroubled(o) && ailment.shows(o),
    );
    const sick = groupBy(failing, ({ target }) => target)
      .filter((checks) => failOnTheirOwn(checks, open))
      .flat();
    const sample = sick[0];
    if (!sample) return [];
    const behind = view.filter((o) => isApiServer(o) && o.node && o.protocol === sample.protocol);
    if (behind.some((o) => !workedSince(o, sick) || o.state !== 'up')) return [{ explains: isFront }];
    const found = verdict(
      evidence,
      ailment,
      sick,
      `The API's ${servers.length === 0 ? 'Service address, or every server behind it,' : `address ${addressOf(sample)}`}`,
    );
    const alone = ailment === UNREACHABLE && failsOnlyHere(evidence, sick);
    return [{ ...found, ...(alone ? cutOffFromApi(evidence) : WHOLE_CLUSTER), holdMs: PARTIAL_HOLD_MS }];
  };

function failsOnlyHere(evidence: Evidence, failing: Observation[]): boolean {
  return failing.every(({ family, target }) => {
    const { works, fails } = testimony(evidence, 'api', family, target);
    return works.length > 1 && fails.length === 0;
  });
}

function cutOffFromApi(evidence: Evidence): Pick<Verdict, 'subject' | 'subjectKind' | 'summary'> {
  return {
    ...ownNode(evidence),
    summary: `${evidence.inventory.node} cannot connect to the API servers, though other nodes can: a firewall or route on its way.`,
  };
}

function verdict(
  evidence: Evidence,
  ailment: Ailment,
  failing: Observation[],
  who: string,
): Omit<Verdict, 'subject' | 'subjectKind'> {
  const sample = (failing.find(isDown) ?? failing[0]) as Observation;
  const vip = evidence.observations.filter((o) => o.path === 'service_vip');
  const vipSuffers = vip.some(isDown) || isLossy(tally(vip));
  const inService = failing.some(({ role }) => role !== 'off_service');
  return {
    cause: ailment.cause,
    summary: `${who} ${ailment.says(sample)}.`,
    next: ailment.next(sample),
    severity: ailment.isRestart(failing) && !vipSuffers ? 'warning' : 'critical',
    escalateAfterMs: RESTART_MS,
    holdMs: isDown(sample) ? undefined : PARTIAL_HOLD_MS,
    evidence: [
      ...measurements(failing),
      ...measurements(vip.filter(({ variant }) => variant === sample.variant)),
      ...(inService ? [] : ['It is not among the addresses of the kubernetes Service']),
    ],
    explains: (o) =>
      ailment.spreads(o) &&
      (isFront(o) ||
        ((o.path === 'api_endpoint' || o.path === 'hairpin') && failing.some(({ node }) => node === o.node))),
  };
}

export const apiServerRules: Rule[] = [UNREACHABLE, BAD_CERTIFICATE, NOT_READY].map(onServers);
export const apiFrontRules: Rule[] = [UNREACHABLE, BAD_CERTIFICATE, NOT_READY].map(onFronts);
