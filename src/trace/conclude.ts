// From the facts of a trace to its one sentence. The first thing that an application would trip over is the answer.
import { hostPort } from '../model/address.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { byFinding, byFindingAt, byPolicy, denialsOf, policyWords, withRelatedFinding } from './conclude-blame.ts';
import { concludeName } from './conclude-name.ts';
import { allRefuse, noEndpoints, noSuchPort } from './conclude-service.ts';
import { isHeadless } from './destination.ts';
import { connectWords, type TraceFacts, leadsElsewhere, receiverName, visitsOf } from './facts.ts';
import type { Receiver } from './flows.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { Service } from '../discovery/objects/service.ts';
import type { TraceConclusion } from './result.ts';
import { failureAt, type Visit } from './walk-format.ts';

const STAGE_WORDS = { tls: 'TLS fails', http: 'the request fails', mtu: 'large packets are lost' };

const namesOf = (receivers: Receiver[]): string => listOf(receivers.map(receiverName), 3);

const cannotReach = ({ source, target }: TraceFacts): string => `${source.label} cannot reach ${target.text}`;

function whatFailed(visit: Visit): string {
  if (!visit.connect.ok) return connectWords(visit.connect);
  return failureAt(visit)?.detail ?? '';
}

function stageThatFailed({ connect, tls, http }: Visit): 'unreachable' | keyof typeof STAGE_WORDS {
  if (!connect.ok) return 'unreachable';
  if (tls?.ok === false) return 'tls';
  return http?.ok === false ? 'http' : 'mtu';
}

/** Policies that let an equally denied flow pass are not enforced, and so not to blame. */
function blamePolicies(facts: TraceFacts, failing: Receiver[]): TraceConclusion | undefined {
  const denied = facts.receivers.filter(({ denial }) => denial);
  if (denied.length === 0 || denied.some(({ visit }) => visit.connect.passed > 0)) return undefined;
  const isAll = denied.length === facts.receivers.length;
  const where = isAll ? '' : ` at ${namesOf(denied)}`;
  const how = distinct(denied.map(({ visit }) => visit.connect.detail)).join('; ');
  const more = failing.length > denied.length ? '; others fail too' : '';
  return byPolicy(`${cannotReach(facts)}${where} (${how}${more})`, denialsOf(denied));
}

function hintForAll({ source, destination: { service, servicePort } }: TraceFacts, visit: Visit): string {
  if (!source.inPod && visit.connect.passed === 0 && visit.connect.reason !== 'refused')
    return '; this machine may have no route to pods, so give a POD to trace from';
  if (!service || visit.connect.reason !== 'refused') return '';
  if (isHeadless(service) && servicePort && servicePort.targetPort !== visit.port)
    return `; a headless Service does not translate its port to the targetPort, ${servicePort.targetPort}`;
  return `; check that the application listens on port ${visit.port}, and not only on localhost`;
}

function describeBackends(facts: TraceFacts, service: Service, failing: Receiver[], first: Receiver): TraceConclusion {
  const { receivers, source } = facts;
  const why = whatFailed(first.visit);
  const of = `of Service ${fullName(service)}`;
  const others = receivers.length - failing.length;
  if (others > 0) {
    const subject = failing.length === 1 ? `Backend ${namesOf(failing)}` : `Backends ${namesOf(failing)}`;
    const rest = others === 1 ? 'the other one works' : `the other ${others} work`;
    const verb = failing.length === 1 ? 'fails' : 'fail';
    const ending = stageThatFailed(first.visit) === 'mtu' ? 'mtu' : 'bad_backend';
    return { ending, summary: `${subject} ${of} ${verb} from ${source.label} (${why}), while ${rest}` };
  }
  const allRefused = failing.every(
    ({ pod, visit: { connect } }) => pod && connect.passed === 0 && connect.reason === 'refused',
  );
  if (allRefused && facts.serviceHop && !isHeadless(service)) return allRefuse(facts.serviceHop, first.visit.port);
  const stage = stageThatFailed(first.visit);
  const subject = failing.length === 1 ? `The only backend ${of}` : `Every backend ${of}`;
  return {
    ending: stage === 'unreachable' ? 'bad_backend' : stage,
    summary: `${subject}, ${namesOf(failing)}, fails from ${source.label} (${why})${hintForAll(facts, first.visit)}`,
  };
}

function describeAddresses(facts: TraceFacts, failing: Receiver[], first: Receiver): TraceConclusion {
  const { source, target, receivers } = facts;
  const why = whatFailed(first.visit);
  const ending = stageThatFailed(first.visit);
  // An application whose connect fails goes on to the name's next address.
  if (failing.length < receivers.length && failing.every(({ visit }) => !visit.connect.ok)) {
    const summary = `${source.label} reaches ${target.text}, but not at ${namesOf(failing)} (${why})`;
    return { ending: 'reached_in_part', summary };
  }
  const at = namesOf(failing) === target.text ? '' : ` at ${namesOf(failing)}`;
  if (ending === 'unreachable') return { ending, summary: `${cannotReach(facts)}${at}: ${why}` };
  const stage = STAGE_WORDS[ending];
  return { ending, summary: `${source.label} connects to ${target.text}${at}, but ${stage}: ${why}` };
}

function concludeReceivers(facts: TraceFacts, failing: Receiver[], first: Receiver): TraceConclusion {
  const { service } = facts.destination;
  const described =
    service && facts.walk.backends.length > 0
      ? describeBackends(facts, service, failing, first)
      : describeAddresses(facts, failing, first);
  const blamed = blamePolicies(facts, failing) ?? byFindingAt(facts, failing, described.summary);
  const hint = described.ending === 'mtu' ? '; the MTU on the way is smaller than the ends believe' : '';
  return blamed ?? { ...described, summary: `${described.summary}${hint}.` };
}

/** Every backend that was tried works, and the VIP does not. */
function concludeVip(facts: TraceFacts, service: Service, vip: Visit): TraceConclusion {
  const { source, destination, walk } = facts;
  const node = source.pod?.node;
  const backends = destination.backends ?? [];
  const name = `Service ${fullName(service)}`;
  const what = `The address ${hostPort(vip)} of ${name} fails from ${source.label} (${whatFailed(vip)})`;
  // The connection was made, so the proxy has done its part.
  if (vip.connect.ok) return { ending: stageThatFailed(vip), summary: `${what}, though its backends then passed.` };
  const contrast = `${what}, while its backends answer directly`;
  const blamed = byFinding(facts, 'vip', contrast);
  if (blamed) return blamed;
  if (backends.length > walk.backends.length + walk.otherFamily.length) {
    const summary = `${what}: the cause is the Service proxy, or one of the backends that were not tried.`;
    return { ending: 'unreachable', summary };
  }
  const isOwnBackend = backends.some(({ address }) => source.pod?.addresses.includes(address));
  const hairpin = isOwnBackend ? ', or the pod cannot reach itself through a Service' : '';
  const proxy = `the Service proxy on ${node ?? 'this machine'} has stale or missing rules`;
  return { ending: 'service_proxy', summary: `${contrast}: ${proxy}${hairpin}.` };
}

function concludeSuccess({ source, target, walk, receivers }: TraceFacts): TraceConclusion {
  const reaches = `${source.label} reaches ${target.text}`;
  const statuses = visitsOf(walk).flatMap(({ http }) => http?.status ?? []);
  const meshed = source.meshProxy
    ? { pod: source.label, meshProxy: source.meshProxy }
    : receivers.find((one) => one.meshProxy);
  if (meshed && !visitsOf(walk).some(({ tls, http }) => tls ?? http)) {
    const summary = `For ${meshed.pod}, ${meshed.meshProxy} accepts every connection itself; give a URL or --tls.`;
    return { ending: 'cannot_tell', summary };
  }
  const refusal = statuses.find((status) => status >= 400);
  if (refusal) return { ending: 'request_refused', summary: `${reaches}, but the server answers ${refusal}.` };
  const denied = receivers.filter(({ denial }) => denial);
  if (denied.length > 0) {
    const policies = denialsOf(denied);
    const denial = policyWords(policies, 'the destination');
    const summary = `${reaches}, although ${denial}; the network plugin may not enforce policies.`;
    return { ending: 'policy_not_enforced', summary, policies };
  }
  const count = walk.backends.length;
  const backends = count === 1 ? ' and its backend' : ` and each of the ${count} backends tried`;
  const answer = statuses.length > 0 ? `, and the answer is ${statuses[0]}` : '';
  return { ending: 'reached', summary: `${reaches}${count > 0 ? backends : ''}${answer}.` };
}

function concludeWrongAddress(facts: TraceFacts, service: Service): TraceConclusion {
  const { source, target, walk } = facts;
  const found = listOf(walk.lookup?.addresses ?? []);
  const wanted = `${listOf(service.vips)}, the address of Service ${fullName(service)}`;
  const what = `For ${source.label}, ${target.host} resolves to ${found} and not to ${wanted}`;
  return byFinding(facts, 'answer', what) ?? { ending: 'wrong_address', summary: `${what}.` };
}

function concludeWalk(facts: TraceFacts): TraceConclusion {
  const { target, destination, walk, receivers } = facts;
  const { service, servicePort, port, backends } = destination;
  if (service && leadsElsewhere(destination, walk)) return concludeWrongAddress(facts, service);
  if (service && service.vips.length > 0 && !servicePort) return noSuchPort(service, port ?? '');
  if (facts.serviceHop && backends?.length === 0) return noEndpoints(facts.serviceHop);
  if (walk.lookup && walk.lookup.outcome !== 'found') return concludeName(facts, walk.lookup);
  if (visitsOf(walk).length === 0)
    return { ending: 'cannot_tell', summary: `No address of ${target.text} is known, so nothing was tried.` };

  const failing = receivers.filter(({ visit }) => failureAt(visit));
  if (failing[0]) return concludeReceivers(facts, failing, failing[0]);
  const front = walk.fronts.find(failureAt);
  if (!front) return concludeSuccess(facts);
  if (service?.vips.includes(front.address)) return concludeVip(facts, service, front);
  // A headless Service's name also gives the backends that were not tried by themselves.
  if (backends?.some(({ address }) => address === front.address))
    return {
      ending: 'bad_backend',
      summary: `Backend ${hostPort(front)} of ${target.text} fails (${whatFailed(front)}).`,
    };
  const summary = `${target.host} also resolves to ${front.address}, which is no ready backend (${whatFailed(front)}).`;
  return { ending: 'wrong_address', summary };
}

export const conclude = (facts: TraceFacts): TraceConclusion => withRelatedFinding(facts, concludeWalk(facts));
