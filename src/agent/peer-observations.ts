// Turns what peers say into observations like this node's own, and this node's observations into what it tells them.
import { isApiServer, isClusterDns, isEcho, isFailing, isSilence, isTcpEcho } from '../engine/observations.ts';
import type { Identity } from '../model/check.ts';
import type { Attempt, Observation } from '../model/observation.ts';
import { FAMILIES, type Path, type Protocol } from '../model/terms.ts';
import { targetVariant } from '../engine/route/route.ts';
import { distinct, groupsOf } from '../util/groups.ts';
import { layerBit, LAYERS, nameCode, type Layer, type Note, type Reach } from '../wire/note.ts';
import { targetCode, type ReportRow } from '../wire/peer-report.ts';

type Target = Pick<Observation, 'target' | 'node' | 'role'>;

/** The names that this agent knows, by their `targetCode`. What a peer says of any other name is of no use here. */
export interface Names {
  self: string;
  nodes: Map<number, string>;
  /** API servers, DNS replicas and custom checks. */
  servers: Map<number, Target>;
}

/** A released agent renews its note once an interval, from probes that may be an interval old. */
const NOTE_LAG_INTERVALS = 2;
/** A probe that has failed began about this long before. */
const FAILURE_LAG_MS = 1000;

/** Every node has the same one target on these. */
const ONE_TARGET: Path[] = ['service_vip', 'dns', 'dns_pair', 'dns_upstream'];

const isMesh = (path: Path): boolean => path === 'node_ip' || path === 'pod' || path === 'mtu';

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
        matters: true,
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
  const told = own.filter((check) => check.matters && isOfUseToPeers(check));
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

const CHECK_OF_LAYER: Record<Layer, { path: Path; protocol: Protocol; toPod: boolean }> = {
  node: { path: 'node_ip', protocol: 'tcp', toPod: false },
  pod: { path: 'pod', protocol: 'tcp', toPod: true },
  mtu: { path: 'mtu', protocol: 'udp', toPod: true },
  api: { path: 'api_endpoint', protocol: 'tcp', toPod: false },
};

/** A released agent says only what works and what fails, so each becomes one probe at a cautious time. */
export function observationsInNote(
  source: string,
  note: Note,
  at: number,
  intervalMs: number,
  names: Names,
): Observation[] {
  const codes = [...names.nodes.keys(), ...names.servers.keys()];
  return note.reach.flatMap(({ target: shortCode, works, fails }) => {
    const [target, ambiguous] = codes.filter((code) => (code & 0xffff) === shortCode);
    if (target === undefined || ambiguous !== undefined) return [];
    return LAYERS.flatMap((layer) =>
      FAMILIES.flatMap((family) => {
        const bit = layerBit(layer, family);
        if (!((works | fails) & bit)) return [];
        const failure: Attempt = { at: at - FAILURE_LAG_MS, reason: layer === 'mtu' ? 'too_big' : 'timeout' };
        const attempt = fails & bit ? failure : { at: at - NOTE_LAG_INTERVALS * intervalMs };
        const check = CHECK_OF_LAYER[layer];
        // Its note pools both agents. A failure is put down to the pod's, whose way includes the host's.
        const variant = layer === 'node' || (layer === 'api' && !attempt.reason) ? 'host' : 'pod';
        return observationsInReport(
          { node: source, variant },
          [{ ...check, target, family, attempts: [attempt] }],
          names,
        ).map((observation) => ({ ...observation, lagging: true }));
      }),
    );
  });
}

function layerOf(check: Observation): Layer | undefined {
  if (isTcpEcho(check)) return check.path === 'pod' ? 'pod' : 'node';
  if (check.path === 'mtu') return 'mtu';
  return isApiServer(check) && check.protocol === 'tcp' ? 'api' : undefined;
}

/** "Whom I reach", for this node's note. One failure is enough: a witness had better be early than sure. */
export function reachOf(observations: Observation[]): Reach[] {
  const hasOneAgent = distinct(observations.map(({ variant }) => variant)).length === 1;
  const told = observations.filter(
    (check) => check.attempts.length > 0 && layerOf(check) && (check.node !== check.source || isApiServer(check)),
  );
  // The two agents need not probe the same nodes, and a pod's success says nothing of a firewall between hosts.
  const vouches = (check: Observation): boolean =>
    hasOneAgent || !isEcho(check) || check.variant === targetVariant(check);
  const countsAgainst = (check: Observation): boolean =>
    check.path === 'mtu' ? check.failure?.reason === 'too_big' : isApiServer(check) || isSilence(check.failure?.reason);
  return [...groupsOf(told, (check) => (isApiServer(check) ? check.target : (check.node ?? '')))].map(
    ([name, checks]) => {
      const bitsOf = (some: Observation[]): number =>
        some.reduce((bits, check) => bits | layerBit(layerOf(check) ?? 'node', check.family), 0);
      const fails = bitsOf(checks.filter((check) => isFailing(check) && countsAgainst(check)));
      const works = bitsOf(checks.filter((check) => !isFailing(check) && vouches(check)));
      return { target: nameCode(name), works: works & ~fails, fails };
    },
  );
}
