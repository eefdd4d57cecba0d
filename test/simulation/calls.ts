import { lagOf, latencyOf } from './exchanges.ts';
import { openFlow, roundTrip } from './network.ts';
import { runProbe } from './probes.ts';
import { troubleAt } from './programs.ts';

// An agent's ways onto the network, in virtual time.

const SYN_RETRY_MS = 1000;
/** As the real client, which tries the next address without giving up on the earlier ones. */
const HEDGE_MS = 300;

/** Stands in for a promise, of which millions would take most of the run's time. It takes one callback. */
class Pending {
  callback = undefined;
  outcome = undefined;

  /** An `await` calls this only when promises next run, which may be after the outcome. */
  then(callback) {
    this.callback = callback;
    if (this.outcome) callback(this.outcome);
  }

  settle(outcome) {
    this.outcome = outcome;
    this.callback?.(outcome);
  }
}

/** A result has its `outcome`, or `finish`, which gives the rest of the probe once `ms` have passed. */
function deliver(world, { ms, outcome, finish, late }, pending = new Pending()) {
  if (late) outcome.late = deliver(world, { ...late, ms: Math.max(late.ms, ms + 1) });
  world.clock.after(ms, () => (finish ? deliver(world, finish(), pending) : pending.settle(outcome)));
  return pending;
}

export const probeFrom = (world, place, settings) => (check) => deliver(world, runProbe(world, place, settings, check));

/** Each peer's heartbeats are one lasting flow, which opens only until it has had a reply. */
export function heartbeatsFrom(world, place) {
  const sourcePort = world.random.between(32768, 60999);
  const established = new Set();
  return ({ address, port }, onReply) => {
    const flow = openFlow(world, place, 'udp', address, port, sourcePort);
    flow.opens = !established.has(address);
    if (roundTrip(world, flow) || troubleAt(world, flow)) return;
    established.add(address);
    const news = flow.server.agent.news();
    world.clock.after(latencyOf(world, flow) + lagOf(world, flow), () => onReply(news));
  };
}

/** The first agent that answers at one of the endpoints, and when. */
function firstToAnswer(world, place, endpoints, timeoutMs) {
  for (let retryMs = 0; retryMs < timeoutMs; retryMs += SYN_RETRY_MS) {
    for (const [index, { address, port }] of endpoints.entries()) {
      const ms = retryMs + index * HEDGE_MS + 1;
      const flow = openFlow(world, place, 'tcp', address, port);
      if (ms < timeoutMs && !roundTrip(world, flow) && !troubleAt(world, flow)) return { pod: flow.server.agent, ms };
    }
  }
  return { pod: undefined, ms: timeoutMs };
}

/** `/v1/NAME` is answered by the other agent's `api.NAME()`, which gets the value of the query, or all of one that has no name. */
export const askFrom = (world, place) => (endpoints, question) => {
  const { clock } = world;
  const { pod, ms } = firstToAnswer(world, place, endpoints, question.timeoutMs);
  const arrived = new Promise((resolve) =>
    clock.after(ms, () => {
      clock.hasPromises = true;
      const [path, query = 'all'] = question.route.split('?');
      const route = path.split('/').at(-1);
      const value = query.replace(/^of=/, '');
      resolve(pod?.state === 'running' ? clock.as(pod, () => pod.api[route](value)) : undefined);
    }),
  );
  return arrived.then((document) => {
    if (document === undefined) throw new Error(`no answer within ${question.timeoutMs} ms`);
    const answer = question.read(document);
    if (answer === undefined) throw new Error('the answer is not that of the expected agent');
    return answer;
  });
};
