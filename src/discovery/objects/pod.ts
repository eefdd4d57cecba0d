import * as v from 'valibot';
import type { AgentInfo } from '../../model/inventory.ts';
import type { Settings } from '../../config/schema.ts';
import { VARIANTS, type Variant } from '../../model/terms.ts';
import type { Query } from '../api/client.ts';
import { reader } from '../api/lists.ts';
import { conditions, flag, inNamespace, ipsOf, many, port, portNamed, text, textsByName } from './fields.ts';

/** The API server keeps an index of pods by node, so this is cheap at any size. */
export const agentPodsOn = (node: string, { namespace }: Settings): Query => ({
  path: inNamespace('/api/v1', namespace, 'pods'),
  params: { fieldSelector: `spec.nodeName=${node}`, labelSelector: 'app.kubernetes.io/name=pathprobe' },
});

export const podQuery = ({ namespace, name }: { namespace: string; name: string }): Query => ({
  path: inNamespace('/api/v1', namespace, `pods/${encodeURIComponent(name)}`),
});

export const podRights = ({ namespace }: Settings): string => `list and watch on pods in namespace ${namespace}`;

/** Another installation in the same namespace has the same labels. */
export const isAgent = (pod: Pod, { name }: Settings): pod is Pod & { variant: Variant } =>
  pod.variant !== undefined &&
  !pod.finished &&
  (pod.daemonSet === undefined || pod.daemonSet === `${name}-${pod.variant}`);

export function agentsInPods(pods: readonly Pod[], settings: Settings): AgentInfo[] {
  return pods.flatMap((pod) =>
    !isAgent(pod, settings) || pod.addresses.length === 0
      ? []
      : {
          node: pod.node,
          zone: '',
          variant: pod.variant,
          instance: pod.name,
          addresses: pod.addresses,
          echoPort: portNamed(pod, 'echo') ?? settings.echoPort,
          httpPort: portNamed(pod, 'http') ?? settings.httpPort,
          ready: pod.ready && !pod.terminating,
          terminating: pod.terminating,
        },
  );
}

const Container = v.object({
  name: text,
  ports: many(v.object({ name: text, containerPort: port, protocol: text, hostPort: v.nullish(port), hostIP: text })),
});

export const readPod = reader(
  'a Pod',
  v.object({
    metadata: v.object({
      namespace: text,
      name: v.string(),
      creationTimestamp: text,
      deletionTimestamp: text,
      labels: textsByName,
      annotations: v.nullish(
        v.object({
          'ambient.istio.io/redirection': text,
          'k8s.v1.cni.cncf.io/networks': text,
          'networking.gke.io/interfaces': text,
        }),
      ),
      ownerReferences: many(v.object({ kind: v.string(), name: v.string() })),
    }),
    spec: v.object({
      nodeName: text,
      hostNetwork: flag,
      dnsPolicy: text,
      os: v.nullish(v.object({ name: text })),
      securityContext: v.nullish(v.object({ runAsUser: v.nullish(v.number()) })),
      containers: many(Container),
      initContainers: many(Container),
    }),
    status: v.nullish(
      v.object({
        phase: text,
        podIP: text,
        podIPs: many(v.object({ ip: text })),
        conditions,
        containerStatuses: many(
          v.object({ state: v.nullish(v.object({ waiting: v.nullish(v.object({ reason: text })) })) }),
        ),
      }),
      {},
    ),
  }),
  ({ metadata, spec, status }) => {
    const containers = [...spec.containers, ...spec.initContainers];
    const hostNetwork = spec.hostNetwork ?? false;
    const dnsPolicy = spec.dnsPolicy ?? 'ClusterFirst';
    const addresses = ipsOf([status.podIP, ...status.podIPs.map(({ ip }) => ip)]);
    const sandbox = status.conditions.find(({ type }) => type === 'PodReadyToStartContainers');
    // The image is pulled only once there is a sandbox, which tells where a kubelet is too old to have that condition.
    const hasSandbox =
      addresses.length > 0 ||
      sandbox?.status === 'True' ||
      status.containerStatuses.some(({ state }) => state?.waiting?.reason?.includes('Image'));
    return {
      namespace: metadata.namespace ?? '',
      name: metadata.name,
      labels: metadata.labels,
      createdAt: metadata.creationTimestamp ?? '',
      /** Empty until it is scheduled. */
      node: spec.nodeName ?? '',
      variant: VARIANTS.find((variant) => variant === metadata.labels['app.kubernetes.io/component']),
      daemonSet: metadata.ownerReferences.find(({ kind }) => kind === 'DaemonSet')?.name,
      addresses,
      primaryAddress: status.podIP ?? undefined,
      hostNetwork,
      hasOtherNetworks: Boolean(
        metadata.annotations?.['k8s.v1.cni.cncf.io/networks'] ?? metadata.annotations?.['networking.gke.io/interfaces'],
      ),
      /** Whether its resolver is the cluster's DNS. */
      usesClusterDns: dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && !hostNetwork),
      dnsPolicy,
      containers: containers.map(({ name }) => name ?? ''),
      ports: containers
        .flatMap(({ ports }) => ports)
        .map((one) => ({ name: one.name ?? '', port: one.containerPort, protocol: one.protocol ?? 'TCP' })),
      /** An empty `address` stands for all of the node's. */
      hostPorts: containers
        .flatMap(({ ports }) => ports)
        .flatMap(({ hostPort, hostIP, containerPort, protocol }) =>
          hostPort ? { address: hostIP ?? '', port: hostPort, containerPort, protocol: protocol ?? 'TCP' } : [],
        ),
      runsAsRoot: spec.securityContext?.runAsUser === 0,
      /** Istio's ambient mode redirects its TCP, with no sidecar. */
      isAmbient: metadata.annotations?.['ambient.istio.io/redirection'] === 'enabled',
      isWindows: spec.os?.name === 'windows',
      ready: status.conditions.some((condition) => condition.type === 'Ready' && condition.status === 'True'),
      terminating: Boolean(metadata.deletionTimestamp),
      finished: status.phase === 'Succeeded' || status.phase === 'Failed',
      /** Set while it shows no sign of a sandbox. */
      waitingSince: hasSandbox ? undefined : (sandbox?.lastTransitionTime ?? metadata.creationTimestamp ?? undefined),
    };
  },
);

export type Pod = ReturnType<typeof readPod>;

const SIDECARS = ['istio-proxy', 'linkerd-proxy', 'kuma-sidecar', 'consul-dataplane'];

/** What to call the proxy that a service mesh gives the pod, if it has one. */
export function meshProxyOf(pod: Pod | undefined): string | undefined {
  if (pod?.isAmbient) return "Istio's ztunnel";
  const sidecar = pod?.containers.find((name) => SIDECARS.includes(name));
  return sidecar && `the sidecar ${sidecar}`;
}
