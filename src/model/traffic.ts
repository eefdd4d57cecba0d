// What the host agent has seen of the workloads' own connections. All times are ages in milliseconds, oldest first.
import * as v from 'valibot';
import type { Endpoint } from './address.ts';
import { flowNamesSchema } from './flow-names.ts';
import { HANDSHAKE_OUTCOMES, PLACES } from './handshake.ts';
import { amount, flag, identifier, ip, list, maybe, port, text, time, word } from './schema-parts.ts';

export const TRAFFIC_LIMITS = { failing: 64, working: 96, attempts: 48, peers: 8, keys: 48 };

const endpoint = v.object({ address: ip, port });
const ages = list(amount, TRAFFIC_LIMITS.attempts);
const attempts = v.object({ passed: ages, failed: ages });
export type FlowAttempts = v.InferOutput<typeof attempts>;

/** How a request goes on from the node. */
const exit = v.object({ reached: v.picklist(PLACES), device: maybe(word), masqueraded: v.boolean() });
export type FlowExit = v.InferOutput<typeof exit>;

/** The connects or lookups of one client, to one destination, that went to one backend. */
const flow = v.object({
  /** It stays the same for as long as the flow does, also across a restart. */
  key: text(200),
  protocol: v.picklist(['tcp', 'udp']),
  origin: v.picklist(PLACES),
  /** Clients beyond the node share a flow, but for pods that fail. This is then the latest. */
  client: ip,
  destination: endpoint,
  backend: maybe(endpoint),
  ...exit.entries,
  ...attempts.entries,
});
export type WorkloadFlow = v.InferOutput<typeof flow>;

/** The ages of the last answer, and of the first failure after it. */
const outage = v.object({ workedMs: amount, failingMs: amount });
export type ServerOutage = v.InferOutput<typeof outage>;

/** The attempts of one node's pods at a server. `outage` is there if they had answers, and now get none. */
const podAttempts = v.object({ ...attempts.entries, outage: maybe(outage) });

/** What one node has lately seen of a server. */
const serverWord = v.object({
  ...podAttempts.entries,
  /** Of the attempts that came in from the network: all that were answered just now, and those of the asking client that were not. */
  incoming: v.object({ answered: amount, silent: amount, dropped: amount }),
  /** A pod of this node that is no agent had answers from it, and now gets none. */
  cutsWorkloads: flag,
});
export type ServerWord = v.InferOutput<typeof serverWord>;

/** A Service whose pods do not answer the agents. */
export interface SilentService {
  clusterIps: string[];
  port: number;
  backends: (Endpoint & { node?: string })[];
}

/** What shows such a Service to be down, and not merely closed to the agents. `subject` is its finding's. */
export const harmedServiceSchema = v.object({
  subject: text(300),
  harm: v.picklist(['clients_fail', 'pod_is_silent']),
});
export type HarmedService = v.InferOutput<typeof harmedServiceSchema>;
export type ServerHarm = HarmedService['harm'];

/** The answer on /v1/traffic, with a word for each key of the question. */
export const trafficAnswerSchema = v.object({
  /** The share of the last minute's attempts that the node has seen. */
  share: amount,
  words: v.pipe(v.array(serverWord), v.maxLength(TRAFFIC_LIMITS.keys)),
});
export type TrafficAnswer = v.InferOutput<typeof trafficAnswerSchema>;

const failingFlow = v.object({
  ...flow.entries,
  /** Of its latest failure, as its exit is. */
  outcome: v.picklist(HANDSHAKE_OUTCOMES),
  mayHaveReached: maybe(list(v.picklist(PLACES), PLACES.length)),
  failingMs: amount,
  /** All its failures came from one source port. */
  isOneSocket: flag,
  /** The last time before its failures that this client was answered at this destination. */
  worked: maybe(v.object({ ageMs: amount, wasTranslated: flag, ...exit.entries })),
  /** A finding has rested on it, perhaps one from before this agent started. */
  wasReported: flag,
  /** No client on this node has been answered by its server, as far as any agent here has seen. */
  isNewToNode: flag,
  /** The agents' own probes fail at the same place, and they find the cause. */
  probesFailToo: flag,
  names: maybe(flowNamesSchema),
  /** It has gone on failing for long after the API first gave these names, so it does not merely lag behind a change. */
  isSettled: flag,
  /** The attempts of other nodes' pods at the same server. */
  elsewhere: list(v.object({ node: identifier, ...podAttempts.entries }), TRAFFIC_LIMITS.peers),
  /** From the server's node. `sees` is how surely that node would see an attempt for each one that this node sees. */
  atServer: maybe(v.object({ ...serverWord.entries.incoming.entries, sees: amount })),
});
export type FailingFlow = v.InferOutput<typeof failingFlow>;

export const trafficSchema = v.object({
  /** The epoch time that the ages count from. */
  at: time,
  watchedMs: amount,
  failing: list(failingFlow, TRAFFIC_LIMITS.failing),
  /** Flows that are answered, and share a pod, a destination or the way out with one that fails. */
  working: list(flow, TRAFFIC_LIMITS.working),
  /** The causes of the findings about this node that real traffic has led to. */
  standing: list(word, 16),
});
export type Traffic = v.InferOutput<typeof trafficSchema>;

type Addressed = Pick<WorkloadFlow, 'protocol' | 'destination' | 'backend'>;

export const serverOf = ({ backend, destination }: Addressed): Endpoint => backend ?? destination;

export const isSameEndpoint = (a: Endpoint, b: Endpoint): boolean => a.port === b.port && a.address === b.address;
