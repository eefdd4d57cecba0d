// Whether the cluster has kinds of policy besides NetworkPolicy, which pathprobe cannot read.
import * as v from 'valibot';
import type { ApiClient } from './api/client.ts';
import { getIfThere, reader, type ObjectReader } from './api/lists.ts';
import { many } from './objects/fields.ts';

/** Groups that may have policies. Some are there without any, as GKE's is, so their kinds decide. */
const POLICY_GROUP =
  /(^|\.)(projectcalico\.org|cilium\.io|antrea\.io|ovn\.org|kubeovn\.io|k8s\.aws|networking\.gke\.io|policy\.networking\.k8s\.io|network\.openshift\.io|cni\.cncf\.io|nsx\.vmware\.com)$/;
const POLICY_KIND = /(Network|Security|SecurityGroup)Policy$|^(EgressFirewall|SecurityGroup)$/;

const readGroupVersions = reader(
  'a list of API groups',
  v.object({ groups: many(v.object({ name: v.string(), versions: many(v.object({ groupVersion: v.string() })) })) }),
  ({ groups }) =>
    groups.flatMap(({ name, versions }) => (POLICY_GROUP.test(name) ? versions.map((one) => one.groupVersion) : [])),
);

const readHasPolicies = reader(
  'a list of API resources',
  v.object({ resources: many(v.object({ kind: v.string() })) }),
  ({ resources }) => resources.some(({ kind }) => POLICY_KIND.test(kind)),
);

type Get = <T>(path: string, read: ObjectReader<T>) => Promise<T | null | undefined>;

/** Every account may read API discovery. Undefined if the API does not list its groups. */
export async function findOtherKinds(get: Get): Promise<boolean | undefined> {
  const versions = await get('/apis', readGroupVersions);
  if (!versions) return undefined;
  for (const version of versions) {
    // An aggregated API, such as Calico's, may be down with the network.
    const has = await get(`/apis/${version}`, readHasPolicies).catch(() => true);
    if (has ?? true) return true;
  }
  return false;
}

/** The kinds come with the network plugin, so one answer will do. */
export function otherKindsReader(api: Pick<ApiClient, 'get'>): (signal: AbortSignal) => Promise<boolean | undefined> {
  let known: Promise<boolean | undefined> | undefined;
  return (signal) =>
    (known ??= findOtherKinds((path, read) => getIfThere(api, { path }, read, signal)).catch(
      () => (known = undefined),
    ));
}
