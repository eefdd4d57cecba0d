import type { Evidence } from '../../../engine/evidence.ts';
import { onNode, type Cause, type Explanation } from '../../../engine/explain/cause.ts';
import { command, onHost } from '../../../engine/explain/commands.ts';
import { showFirewall } from '../../../engine/explain/firewall-rules.ts';
import { isAt, isLimitedTo, type Fault } from '../../../engine/fault.ts';
import { SILENT } from '../../../engine/localise/failure-kinds.ts';
import { isSilence, worksSince } from '../../../engine/observations.ts';
import { RAISE } from '../../../engine/thresholds.ts';
import { distinct } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import { apiCheckFrom, isApiServer, reachApi } from '../observations.ts';
import { isAtApiServers, serverLogs, severityOf, whichServers } from './servers.ts';
import { awaitsPeers, PEERS_TRY_MS, unlessUnplaced } from './unplaced.ts';

export default {
  name: 'api_server_unreachable',
  layer: 'api',
  breaks: 'api',
  traceSymptoms: ['api'],
  letsThrough: 'some',
  staysPerNode: true,
  explain(fault, evidence) {
    if (!(fault.failureKinds & SILENT) || isLimitedTo(fault, 'fromPod', 'nearPod')) return undefined;
    if (isAt(fault, 'api_access', 'api_server_access')) return barredNode(fault, evidence);
    if (!isAtApiServers(fault)) return undefined;
    if (closesEveryWay(fault, evidence) && awaitsPeers(fault, evidence)) return failsFromHere(fault, evidence);
    const { who, ...place } = whichServers(fault, evidence);
    const [check] = fault.failing;
    const refuses = !isSilence(check.failure?.reason);
    const explanation = {
      ...place,
      ...severityOf(fault, evidence, refuses),
      holdMs: mayBeHairpin(fault, evidence) ? RAISE.partialTiePatienceMs : undefined,
      summary: refuses
        ? `${who} refuses connections: it is stopped or restarting.`
        : `${who} does not answer${fault.partial ? ' every connect' : ''}: something drops the traffic to its port.`,
      next: [
        reachApi(check),
        ...(check.node ? [onHost(check.node, command`ss -ltn sport = :${check.port}`, 'is it listening?')] : []),
        ...serverLogs(check, evidence),
      ],
    };
    return unlessUnplaced(explanation, fault, evidence);
  },
} satisfies Cause;

/**
 * From the nodes that a balancer feeds, a balancer that loses connects looks like one that cannot send their traffic
 * back to them. A run of luck can hide that rival, so only another node's failures tell the two apart.
 */
function mayBeHairpin(fault: Fault, { inventory: { node, controlPlane } }: Evidence): boolean {
  const isFed = (source: string): boolean => controlPlane.some(({ name }) => name === source);
  return fault.partial && isAt(fault, 'balancer') && [node, ...fault.confirmedBy].every(isFed);
}

const closesEveryWay = (fault: Fault, { inventory }: Evidence): boolean =>
  !fault.partial &&
  (!isAt(fault, 'api_server') || Math.max(inventory.controlPlane.length, inventory.api.endpoints.length) <= 1);

/** All that a node knows by itself. */
function failsFromHere({ failing: [check] }: Fault, { inventory: { node } }: Evidence): Explanation {
  return {
    ...onNode(node),
    mayBeShared: true,
    holdMs: PEERS_TRY_MS,
    summary: `${node} cannot connect to the API. No other node has said how it fares, so the API itself may be at fault.`,
    next: [reachApi(check), showFirewall(node, check, 'output', "else the server's or the cloud's")],
  };
}

/** The servers are well, and one node cannot get to them. */
function barredNode(fault: Fault, evidence: Evidence): Explanation {
  const node = fault.component.name;
  const check = apiCheckFrom(node, 'host', fault, evidence);
  const servers = distinct(fault.failing.filter(isApiServer).map(({ target }) => target)).sort();
  const reaching = evidence.observations.filter(
    (other) => other.source !== node && servers.includes(other.target) && worksSince(other, fault.since),
  );
  const others = distinct(reaching.map(({ source }) => source)).sort();
  const api = isAt(fault, 'api_server_access') ? `the API server at ${listOf(servers)}` : 'the API servers';
  return {
    ...onNode(node),
    summary: `${node} cannot connect to ${api}, though other nodes can: a firewall or route on its way.`,
    evidence: others.length > 0 ? [`The same works from ${listOf(others)}`] : [],
    next: [reachApi(check), showFirewall(node, check, 'output', "else the server's or the cloud's")],
  };
}
