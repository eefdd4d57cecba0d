// Turns what peers say into observations like this node's own, and this node's observations into what it tells them.
import type { Observed } from '../engine/evidence.ts';
import { isFailing, isSilence, isTcpEcho } from '../engine/observations.ts';
import type { Path, ReportedTarget } from '../engine/path.ts';
import type { Identity } from '../model/check.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Attempt, Observation } from '../model/observation.ts';
import { familyBit, nameCode, type Reach } from '../peers/note.ts';
import { targetCode, type ReportRow } from '../peers/peer-report.ts';
import { REGISTRY } from '../registry.ts';
import { distinct, groupsOf, inTurns } from '../util/groups.ts';
import { memoize } from '../util/memoize.ts';

/** The names that this agent knows, by their `targetCode`. What a peer says of any other name is of no use here. */
export interface Names {
  self: string;
  nodes: Map<number, string>;
  target(path: Path, code: number): ReportedTarget | undefined;
}

export function namesKnown(inventory: Inventory, nodes: string[], own: Observation[]): Names {
  const byCode = memoize(({ toPeers }: Path) => {
    const targets = typeof toPeers?.targets === 'function' ? toPeers.targets({ inventory, nodes, own }) : [];
    return new Map(targets.map((known) => [targetCode(known.target), known]));
  });
  return {
    self: inventory.node,
    nodes: new Map(nodes.map((name) => [targetCode(name), name])),
    target: (path, code) => (path.toPeers?.targets === 'same' ? { target: path.name } : byCode(path).get(code)),
  };
}

export function observationsInReport(
  { node: source, variant }: Identity,
  rows: ReportRow[],
  names: Names,
): Observation[] {
  return rows.flatMap(({ wireId, target: code, protocol, family, attempts }) => {
    const path = REGISTRY.paths.find((known) => known.wireId === wireId);
    const known = path && names.target(path, code);
    if (!known) return [];
    const { target, node, role, toPod } = known;
    const key = `${source}|${variant}|${path.name}|${target}|${protocol}|${family}`;
    return {
      key,
      source,
      variant,
      path: path.name,
      target,
      node,
      role,
      toPod,
      address: '',
      port: 0,
      protocol,
      family,
      attempts,
      canRaiseFinding: true,
    };
  });
}

/** A report has no room for details, and diagnosis takes NXDOMAIN for a wrong answer. */
const asWrongAnswer = (attempt: Attempt): Attempt =>
  attempt.reason === 'dns_rcode' ? { at: attempt.at, reason: 'wrong_answer' } : attempt;

/** The checks that matter most to a peer come first: it needs failures, and just as much the successes beside them. */
export function reportRows(own: Observation[]): ReportRow[] {
  const told = own
    .flatMap((check) => {
      const path = REGISTRY.path(check.path);
      const priority = check.canRaiseFinding ? path?.toPeers?.priority(check) : undefined;
      return path && priority !== undefined ? { check, priority, wireId: path.wireId } : [];
    })
    .sort((a, b) => a.priority - b.priority);
  const failing = told.filter(({ check }) => isFailing(check));
  const alternating = inTurns([failing, told.filter(({ check }) => !isFailing(check))]);
  return alternating.map(({ check: { target, protocol, family, failure, role, attempts }, wireId }) => ({
    target: targetCode(target),
    wireId,
    protocol,
    family,
    attempts: failure?.details?.rcode === 'NXDOMAIN' && role !== 'user' ? attempts.map(asWrongAnswer) : attempts,
  }));
}

/** Which nodes this one reaches, for its note. One failure is enough: a witness had better be early than sure. */
export function reachOf(observations: Observed[]): Reach[] {
  const hasOneAgent = distinct(observations.map(({ variant }) => variant)).length === 1;
  const echoes = observations.filter(
    (check) => check.attempts.length > 0 && isTcpEcho(check) && !check.toPod && check.node !== check.source,
  );
  const bitsOf = (checks: Observation[]): number => checks.reduce((bits, { family }) => bits | familyBit(family), 0);
  return [...groupsOf(echoes, ({ node = '' }) => node)].map(([node, checks]) => {
    const fails = bitsOf(checks.filter((check) => isFailing(check) && isSilence(check.failure?.reason)));
    // The two agents need not probe the same nodes, and a pod's success says nothing of a firewall between hosts.
    const works = bitsOf(checks.filter((check) => !isFailing(check) && (hasOneAgent || check.variant === 'host')));
    return { target: nameCode(node), works: works & ~fails, fails };
  });
}
