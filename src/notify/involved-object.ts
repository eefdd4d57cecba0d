// The object that a finding's Events are on. `kubectl describe` finds them by its uid.
import * as v from 'valibot';
import { statusOf } from '../discovery/api/errors.ts';
import { reader } from '../discovery/api/lists.ts';
import { inNamespace, many, text } from '../discovery/objects/fields.ts';
import { slicesIn } from '../discovery/objects/slice.ts';
import type { Finding } from '../model/report.ts';
import type { Witness } from './witness.ts';

type Subject = Pick<Finding, 'subject' | 'subjectKind'>;

const readUid = reader('a DaemonSet', v.object({ metadata: v.object({ uid: text }) }), ({ metadata }) => metadata.uid);

const readPods = reader(
  'a list of EndpointSlices',
  v.object({
    items: many(v.object({ endpoints: many(v.object({ targetRef: v.nullish(v.object({ name: text, uid: text })) })) })),
  }),
  ({ items }) => items.flatMap(({ endpoints }) => endpoints.flatMap(({ targetRef }) => targetRef ?? [])),
);

/** The API takes an Event only in its object's namespace, and a Node's in `default`. A pod is always a DNS replica. */
export function namespaceFor({ subjectKind }: Subject, witness: Witness): string {
  if (subjectKind === 'node') return 'default';
  const { namespace, dnsNamespace } = witness.settings;
  return subjectKind === 'pod' ? (witness.inventory().dns.service?.namespace ?? dnsNamespace) : namespace;
}

export async function involvedObject(finding: Subject, witness: Witness, signal: AbortSignal): Promise<object> {
  const { subject, subjectKind } = finding;
  // The kubelet too gives a node's name for its uid, and kubectl looks for that.
  if (subjectKind === 'node') return { apiVersion: 'v1', kind: 'Node', name: subject, uid: subject };
  const { client, settings } = witness;
  const namespace = namespaceFor(finding, witness);
  if (subjectKind === 'pod') {
    const service = witness.inventory().dns.service;
    const labelSelector = service ? `kubernetes.io/service-name=${service.name}` : settings.dnsSelector;
    const pods = await ifReadable(client.get(slicesIn(namespace, { labelSelector }), signal).then(readPods));
    return {
      apiVersion: 'v1',
      kind: 'Pod',
      namespace,
      name: subject,
      uid: pods?.find(({ name }) => name === subject)?.uid,
    };
  }
  const name = `${settings.name}-${settings.variant}`;
  const path = `${inNamespace('/apis/apps/v1', namespace, 'daemonsets')}/${name}`;
  const uid = await ifReadable(client.get({ path }, signal).then(readUid));
  return { apiVersion: 'apps/v1', kind: 'DaemonSet', namespace, name, uid };
}

/** An Event with no uid is still listed by `kubectl get events`. */
const ifReadable = <T>(read: Promise<T>): Promise<T | undefined> =>
  read.catch((error: unknown) => {
    if (statusOf(error) === 403 || statusOf(error) === 404) return undefined;
    throw error;
  });
