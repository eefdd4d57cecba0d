// Turns what peers say into observations like this node's own, and this node's observations into what it tells them.
import { isApiServer, isClusterDns, isFailing, isSilence, isTcpEcho } from '../engine/observations.ts';
import type { Identity } from '../model/check.ts';
import type { Attempt, Observation } from '../model/observation.ts';
import { targetVariant } from '../engine/route/route.ts';
import { distinct, groupsOf } from '../util/groups.ts';
import { familyBit, nameCode, type Reach } from '../peers/note.ts';
import { targetCode, type ReportRow } from '../peers/peer-report.ts';

type Target = Pick<Observation, 'target' | 'node' | 'role'>;

/** The names that this agent knows, by their `targetCode`. What a peer says of any other name is of no use here. */
export interface Names {
  self: string;
  nodes: Map<number, string>;
  /** API servers, DNS replicas and custom checks. */
  servers: Map<number, Target>;
}

/** Every node has the same one target on these. */
const ONE_TARGET = ['service_vip', 'dns', 'dns_pair', 'dns_upstream'];

const isMesh = (path: string): boolean => path === 'node_ip' || path === 'pod' || path === 'mtu';

function targetOf(row: Omit<ReportRow, 'attempts'>, names: Names): Target | undefined {
  if (ONE_TARGET.includes(row.path)) return { target: row.path };
  if (row.path === 'api_endpoint' || row.path === 'dns_endpoint' || row.path === 'custom')
    return names.servers.get(row.target);
  const node = isMesh(row.path) ? names.nodes.get(row.target) : undefined;
  if (node === undefined) return undefined;
  return { node, target: row.path === 'mtu' ? `${row.toPod ? 'pod' : 'node'}/${node}` : node };
}

export function observationsInReport(
  { node: source, variant }: Identity,
  rows: ReportRow[],
  names: Names,
): Observation[] {
  return rows.flatMap((row) => {
    const known = targetOf(row, names);
    if (!known) return [];
    const { path, protocol, family, attempts } = row;
    const { target, node, role } = known;
    const key = `${source}|${variant}|${path}|${target}|${protocol}|${family}`;
    return [
      {
        key,
        source,
        variant,
        path,
        target,
        node,
        role,
        address: '',
        port: 0,
        protocol,
        family,
        attempts,
        canRaiseFinding: true,
      },
    ];
  });
}

/** A report has no room for details, and diagnosis takes NXDOMAIN for a wrong answer. */
const asWrongAnswer = (attempt: Attempt): Attempt =>
  attempt.reason === 'dns_rcode' ? { at: attempt.at, reason: 'wrong_answer' } : attempt;

function isOfUseToPeers(check: Observation): boolean {
  const { path, node, source, variant, temporary } = check;
  if (isMesh(path)) return node !== source;
  // They show whether one node's pods alone fail to get out.
  if (path === 'custom') return variant === 'pod';
  if (path === 'dns_pair' || path === 'dns_upstream') return !temporary;
  return isApiServer(check) || isClusterDns(check) || path === 'service_vip' || path === 'dns_endpoint';
}

/** The checks that matter most to a peer come first: it needs failures, and just as much the successes beside them. */
export function reportRows(own: Observation[]): ReportRow[] {
  const told = own.filter((check) => check.canRaiseFinding && isOfUseToPeers(check));
  const rankOf = ({ path, protocol }: Observation): number => {
    if (path === 'custom') return 2;
    if (!isMesh(path)) return 0;
    if (path === 'mtu') return 3;
    return protocol === 'tcp' ? 1 : 4;
  };
  told.sort((a, b) => rankOf(a) - rankOf(b));
  const [failing, working] = [told.filter(isFailing), told.filter((check) => !isFailing(check))];
  const inTurns = told.flatMap((_, index) => [failing[index], working[index]]).filter((check) => check !== undefined);
  return inTurns.map((check) => ({
    target: targetCode(isMesh(check.path) ? (check.node ?? '') : check.target),
    path: check.path,
    protocol: check.protocol,
    family: check.family,
    toPod: targetVariant(check) === 'pod',
    attempts:
      check.failure?.details?.rcode === 'NXDOMAIN' && check.path !== 'custom'
        ? check.attempts.map(asWrongAnswer)
        : check.attempts,
  }));
}

/** Which nodes this one reaches, for its note. One failure is enough: a witness had better be early than sure. */
export function reachOf(observations: Observation[]): Reach[] {
  const hasOneAgent = distinct(observations.map(({ variant }) => variant)).length === 1;
  const echoes = observations.filter(
    (check) => check.attempts.length > 0 && isTcpEcho(check) && check.path === 'node_ip' && check.node !== check.source,
  );
  const bitsOf = (checks: Observation[]): number => checks.reduce((bits, { family }) => bits | familyBit(family), 0);
  return [...groupsOf(echoes, ({ node = '' }) => node)].map(([node, checks]) => {
    const fails = bitsOf(checks.filter((check) => isFailing(check) && isSilence(check.failure?.reason)));
    // The two agents need not probe the same nodes, and a pod's success says nothing of a firewall between hosts.
    const works = bitsOf(checks.filter((check) => !isFailing(check) && (hasOneAgent || check.variant === 'host')));
    return { target: nameCode(node), works: works & ~fails, fails };
  });
}
