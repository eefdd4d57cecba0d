// What the Kubernetes API says of the addresses of a workload's flow.
import * as v from 'valibot';
import type { Endpoint } from './address.ts';
import { amount, flag, identifier, list, maybe, name, port, time } from './schema-parts.ts';

export interface FlowQuestion {
  protocol: 'tcp' | 'udp';
  client: string;
  /** Whether the client is a pod of this node, the node itself, or elsewhere. */
  origin: 'pod' | 'node' | 'network';
  destination: Endpoint;
  /** What this node translated the destination to, if that was seen. */
  backend?: Endpoint;
  /** It was seen to go on with another source address. */
  masqueraded?: boolean;
  /** In epoch milliseconds. What was read before this is too old to go by. */
  notBefore: number;
}

const pod = v.object({
  kind: v.literal('pod'),
  namespace: identifier,
  name: identifier,
  node: identifier,
  ready: v.boolean(),
  terminating: v.boolean(),
  createdAt: time,
  /** It has a network besides the cluster's, or a mesh redirects its traffic. */
  hasOtherWays: flag,
});
export type NamedPod = v.InferOutput<typeof pod>;

/** A pod on its node's network is that node. `none`: no live pod or node has the address, so it is outside, or departed. */
const owner = v.variant('kind', [
  pod,
  v.object({ kind: v.literal('node'), node: identifier }),
  v.object({ kind: v.literal('none'), isInPodRange: flag }),
]);
export type AddressOwner = v.InferOutput<typeof owner>;

/** The Service that has the destination's address and port, with this protocol. */
const service = v.object({
  namespace: identifier,
  name: identifier,
  port,
  via: v.picklist(['cluster_ip', 'node_port', 'external']),
  /** The ready endpoints of this port and family that this node's proxy may use for this client, by the traffic policy. */
  usable: amount,
  /** It changes whenever the endpoints do, also if they change back. */
  revision: amount,
  /** Some of its endpoints are not pods. */
  leadsOutside: flag,
  /** Whether the backend is among its endpoints: a ready one, one in another state, or not at all. Absent with no backend. */
  backend: maybe(v.picklist(['ready', 'not_ready', 'absent'])),
  /** It admits only some sources, or a label hands it to another proxy, so it may rightly go unserved. */
  mayRefuse: flag,
});
export type NamedService = v.InferOutput<typeof service>;

/** As NAMESPACE/NAME, the one that was written last first. */
const policies = list(v.object({ name, changedAt: time }), 8);

/** An absent field could not be read, or does not apply. */
export const flowNamesSchema = v.object({
  /** When the oldest part was read, in epoch milliseconds. That an address is outside the cluster may be known for longer. */
  readAt: time,
  client: maybe(owner),
  /** Who has the backend's address, or else the destination's. Absent for a Service's address that was not translated. */
  server: maybe(owner),
  service: maybe(service),
  /** The live pod of this node, not on its network, that asks for the destination as a host port. */
  hostPort: maybe(v.object({ pod, isBackend: v.boolean() })),
  /** Where the backend is not known, `denied` means that the policies deny at least one endpoint of the Service. */
  policy: maybe(
    v.object({
      verdict: v.picklist(['denied', 'allowed']),
      /** Those that deny it, by direction; or if it is allowed, those that select its ends. */
      egress: policies,
      ingress: policies,
      /** The cluster has other kinds of policy, such as Calico's or Cilium's own, which may deny it too. */
      hasOtherKinds: flag,
    }),
  ),
});
export type FlowNames = v.InferOutput<typeof flowNamesSchema>;

/** One answer for each question, or undefined where the API gave none. It never rejects, and asks nothing unless called. */
export type NameFlows = (questions: FlowQuestion[]) => Promise<(FlowNames | undefined)[]>;
