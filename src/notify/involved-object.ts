// The object that a finding's Events are on. `kubectl describe` finds them by its uid.
import * as v from 'valibot';
import { statusOf } from '../discovery/api/errors.ts';
import { reader } from '../discovery/api/lists.ts';
import { inNamespace, many, text } from '../discovery/objects/fields.ts';
import { slicesIn } from '../discovery/objects/slice.ts';
import { OWNER_ANNOTATION } from '../discovery/open-incidents.ts';
import type { Owner } from '../model/application.ts';
import type { Finding } from '../model/report.ts';
import type { Witness } from './witness.ts';

type Subject = Pick<Finding, 'subject' | 'subjectKind'>;

const OWNED_KINDS = new Map([
  ['Service', { apiVersion: 'v1', resource: 'services' }],
  ['Pod', { apiVersion: 'v1', resource: 'pods' }],
  ['Ingress', { apiVersion: 'networking.k8s.io/v1', resource: 'ingresses' }],
  ['NetworkPolicy', { apiVersion: 'networking.k8s.io/v1', resource: 'networkpolicies' }],
  ['HTTPRoute', { apiVersion: 'gateway.networking.k8s.io/v1', resource: 'httproutes' }],
]);

const withUid = v.object({ metadata: v.object({ uid: text }) });
const readUid = reader('a DaemonSet', withUid, ({ metadata }) => metadata.uid);
const readFirstUid = reader('a list', v.object({ items: many(withUid) }), ({ items }) => items[0]?.metadata.uid);

const readPods = reader(
  'a list of EndpointSlices',
  v.object({
    items: many(v.object({ endpoints: many(v.object({ targetRef: v.nullish(v.object({ name: text, uid: text })) })) })),
  }),
  ({ items }) => items.flatMap(({ endpoints }) => endpoints.flatMap(({ targetRef }) => targetRef ?? [])),
);

/** The API takes an Event only in its object's namespace, and a Node's in `default`. */
export interface EventPlace {
  namespace: string;
  object(signal: AbortSignal): Promise<object>;
  /** For the start Event. */
  annotations?: Record<string, string>;
  /** What `status` needs to show the finding to whoever reads Events there. */
  statusFlags?: string;
}

/** The place of a subject that has an object of its own. A pod that is named without its namespace is a DNS replica. */
export function ownPlaceOf({ subject, subjectKind }: Subject, witness: Witness): EventPlace | undefined {
  if (subjectKind === 'pod' && !subject.includes('/')) return onReplica(subject, witness);
  if (subjectKind !== 'node') return undefined;
  // The kubelet too gives a node's name for its uid, and kubectl looks for that.
  const node = { apiVersion: 'v1', kind: 'Node', name: subject, uid: subject };
  return { namespace: 'default', object: () => Promise.resolve(node) };
}

function onReplica(name: string, witness: Witness): EventPlace {
  const { client, settings } = witness;
  const { service } = witness.inventory().dns;
  const namespace = service?.namespace ?? settings.dnsNamespace;
  const labelSelector = service ? `kubernetes.io/service-name=${service.name}` : settings.dnsSelector;
  return {
    namespace,
    async object(signal) {
      const pods = await ifReadable(client.get(slicesIn(namespace, { labelSelector }), signal).then(readPods));
      return { apiVersion: 'v1', kind: 'Pod', namespace, name, uid: pods?.find((pod) => pod.name === name)?.uid };
    },
  };
}

export function onOwnersObject({ namespace, object }: Owner, { client }: Witness): EventPlace {
  const { apiVersion, resource } = OWNED_KINDS.get(object?.kind ?? '') ?? {};
  async function uidOf(signal: AbortSignal): Promise<string | null | undefined> {
    if (!resource) return undefined;
    // The agents may list all of these kinds, and get only some.
    const path = inNamespace(apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`, namespace, resource);
    const params = { fieldSelector: `metadata.name=${object?.name}` };
    return ifReadable(client.get({ path, params }, signal).then(readFirstUid));
  }
  return {
    namespace,
    statusFlags: ` -n ${namespace}`,
    object: async (signal) => ({ apiVersion, namespace, ...object, uid: object?.uid ?? (await uidOf(signal)) }),
  };
}

/** With `owner`, an agent that recalls the incident knows whose it is. */
export const onDaemonSet = (witness: Witness, owner?: Owner): EventPlace => ({
  namespace: witness.settings.namespace,
  annotations: owner && { [OWNER_ANNOTATION]: JSON.stringify(owner) },
  object: async (signal) => ({ ...(await ownDaemonSet(witness, signal)), namespace: witness.settings.namespace }),
});

export async function ownDaemonSet(
  { client, settings }: Witness,
  signal: AbortSignal,
): Promise<{ apiVersion: string; kind: string; name: string; uid: string | null | undefined }> {
  const name = `${settings.name}-${settings.variant}`;
  const path = `${inNamespace('/apis/apps/v1', settings.namespace, 'daemonsets')}/${name}`;
  const uid = await ifReadable(client.get({ path }, signal).then(readUid));
  return { apiVersion: 'apps/v1', kind: 'DaemonSet', name, uid };
}

/** No Role or quota allows it in that namespace, or there is no such namespace. */
export const isRefusal = (error: unknown): boolean => statusOf(error) === 403 || statusOf(error) === 404;

/** An Event with no uid is still listed by `kubectl get events`. */
const ifReadable = <T>(read: Promise<T>): Promise<T | undefined> =>
  read.catch((error: unknown) => {
    if (isRefusal(error)) return undefined;
    throw error;
  });
