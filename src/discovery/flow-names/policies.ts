// Reads what a verdict on a flow needs: its ends' NetworkPolicies and namespaces, and which other kinds of policy exist.
import type { Endpoint } from '../../model/address.ts';
import type { FlowNames, FlowQuestion } from '../../model/flow-names.ts';
import { readLabels } from '../objects/fields.ts';
import { policiesIn, readNetworkPolicy, type NetworkPolicy } from '../objects/network-policy.ts';
import { selectsNamespaces, type FlowEnd } from '../policy-flow.ts';
import { findOtherKinds } from '../policy-kinds.ts';
import type { Holder } from './names.ts';
import type { FlowReads } from './reads.ts';
import { verdictOn, type PolicyLeg } from './verdict.ts';

const OTHER_KINDS = 'other kinds of policy';

/** What the API does not answer may be a kind of policy. */
const mayHaveOtherKinds = async (reads: FlowReads): Promise<boolean> =>
  (await findOtherKinds((path, read) => reads.get({ path }, read, { right: 'discovery', mayBeOld: true }))) ?? true;

/** Where a flow ends, or may end. */
export interface FlowServer extends Endpoint {
  holder: Holder | undefined;
  /** Of an endpoint whose pod was not read. */
  namespace?: string;
  /** The holder passes it on, to a pod whose policies are not known. */
  passesOn?: boolean;
}

const policiesOf = (namespace: string, reads: FlowReads): Promise<NetworkPolicy[] | undefined> =>
  reads.list({ path: policiesIn(namespace) }, readNetworkPolicy, { right: 'list networkpolicies' });

async function endOf(address: string, holder: Holder | undefined, reads: FlowReads): Promise<FlowEnd> {
  if (!holder) return { address, pod: undefined };
  if (holder.kind === 'pod')
    return { address, pod: holder.pod, policies: await policiesOf(holder.pod.namespace, reads) };
  if (holder.kind === 'node') return { address, pod: 'outside', node: holder.node };
  return { address, pod: 'outside', isBeyondCluster: !holder.isInPodRange };
}

async function labelled(end: FlowEnd, other: FlowEnd, reads: FlowReads): Promise<FlowEnd> {
  if (typeof end.pod !== 'object' || !selectsNamespaces(other)) return end;
  const query = { path: `/api/v1/namespaces/${encodeURIComponent(end.pod.namespace)}` };
  return { ...end, namespaceLabels: (await reads.get(query, readLabels, { right: 'get namespaces' })) ?? undefined };
}

async function isIngressKnown({ namespace, passesOn }: FlowServer, to: FlowEnd, reads: FlowReads): Promise<boolean> {
  if (passesOn) return false;
  if (to.pod !== undefined) return to.pod === 'outside' || to.policies !== undefined;
  const policies = namespace === undefined ? undefined : await policiesOf(namespace, reads);
  return policies?.every(({ ingress }) => !ingress) ?? false;
}

export async function readPolicy(
  question: FlowQuestion,
  { client, servers, isMasqueraded }: { client: Holder | undefined; servers: FlowServer[]; isMasqueraded: boolean },
  reads: FlowReads,
): Promise<FlowNames['policy']> {
  const { origin, destination, masqueraded } = question;
  const source = await endOf(question.client, client, reads);
  const isEgressKnown = client?.kind === 'pod' ? source.policies !== undefined : client && origin !== 'pod';
  // Its own node has let it out, and judged by the address that was dialled.
  if (origin === 'network' && servers.some(({ address }) => address !== destination.address)) source.policies = [];

  const legs: PolicyLeg[] = [];
  for (const server of servers) {
    const target = await endOf(server.address, server.holder, reads);
    const isLocal = typeof target.pod === 'object' && target.pod.node === reads.inventory.node;
    legs.push({
      from: await labelled(source, target, reads),
      to: await labelled(target, source, reads),
      port: server.port,
      protocol: question.protocol.toUpperCase(),
      mayBeMasqueraded:
        origin === 'node' ? !isLocal : isMasqueraded || masqueraded === true || server.address === question.client,
      isOpen: !isEgressKnown || !(await isIngressKnown(server, target, reads)),
    });
  }
  const verdict = verdictOn(legs);
  if (!verdict) return undefined;
  const known = reads.recall<boolean>(OTHER_KINDS);
  const hasOtherKinds = known ?? (await mayHaveOtherKinds(reads));
  if (known === undefined) reads.remember(OTHER_KINDS, hasOtherKinds);
  return { ...verdict, hasOtherKinds };
}
