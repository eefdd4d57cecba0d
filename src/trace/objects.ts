// What a trace keeps of Pods and Services.
import * as v from 'valibot';
import { reader } from '../discovery/api/lists.ts';
import { flag, ipsOf, many, port, text, textsByName } from '../discovery/objects/fields.ts';

const Container = v.object({
  name: v.string(),
  ports: many(v.object({ name: text, containerPort: port, protocol: text })),
});

export interface Pod {
  namespace: string;
  name: string;
  labels: Record<string, string>;
  node: string | undefined;
  addresses: string[];
  hostNetwork: boolean;
  /** Whether its resolver is the cluster's DNS. */
  usesClusterDns: boolean;
  dnsPolicy: string;
  containers: string[];
  ports: { name: string; port: number; protocol: string }[];
  phase: string;
  runsAsRoot: boolean;
  isWindows: boolean;
}

export const readPod = reader(
  'a Pod',
  v.object({
    metadata: v.object({ namespace: v.string(), name: v.string(), labels: textsByName }),
    spec: v.object({
      nodeName: text,
      hostNetwork: flag,
      dnsPolicy: text,
      os: v.nullish(v.object({ name: text })),
      securityContext: v.nullish(v.object({ runAsUser: v.nullish(v.number()) })),
      containers: many(Container),
      initContainers: many(Container),
    }),
    status: v.nullish(v.object({ phase: text, podIP: text, podIPs: many(v.object({ ip: text })) }), {}),
  }),
  ({ metadata, spec, status }): Pod => {
    const containers = [...spec.containers, ...spec.initContainers];
    const hostNetwork = spec.hostNetwork ?? false;
    const dnsPolicy = spec.dnsPolicy ?? 'ClusterFirst';
    return {
      ...metadata,
      node: spec.nodeName ?? undefined,
      addresses: ipsOf([status.podIP, ...status.podIPs.map(({ ip }) => ip)]),
      hostNetwork,
      usesClusterDns: dnsPolicy === 'ClusterFirstWithHostNet' || (dnsPolicy === 'ClusterFirst' && !hostNetwork),
      dnsPolicy,
      containers: containers.map(({ name }) => name),
      ports: containers
        .flatMap(({ ports }) => ports)
        .map((one) => ({ name: one.name ?? '', port: one.containerPort, protocol: one.protocol ?? 'TCP' })),
      phase: status.phase ?? 'Pending',
      runsAsRoot: spec.securityContext?.runAsUser === 0,
      isWindows: spec.os?.name === 'windows',
    };
  },
);

export interface ServicePort {
  name: string;
  port: number;
  protocol: string;
  targetPort: number | string;
}

export interface Service {
  namespace: string;
  name: string;
  /** Empty for a headless Service, and for an ExternalName. */
  vips: string[];
  externalName: string | undefined;
  ports: ServicePort[];
  /** As a label selector. Empty if it has none. */
  selector: string;
  internalLocal: boolean;
}

export const readService = reader(
  'a Service',
  v.object({
    metadata: v.object({ namespace: v.string(), name: v.string() }),
    spec: v.object({
      type: text,
      clusterIP: text,
      clusterIPs: many(v.string()),
      externalName: text,
      internalTrafficPolicy: text,
      selector: textsByName,
      ports: many(v.object({ name: text, port, protocol: text, targetPort: v.nullish(v.union([port, v.string()])) })),
    }),
  }),
  ({ metadata, spec }): Service => ({
    ...metadata,
    vips: ipsOf([spec.clusterIP, ...spec.clusterIPs]),
    externalName: spec.type === 'ExternalName' ? (spec.externalName ?? '') : undefined,
    ports: spec.ports.map((one) => ({
      name: one.name ?? '',
      port: one.port,
      protocol: one.protocol ?? 'TCP',
      targetPort: one.targetPort ?? one.port,
    })),
    selector: Object.entries(spec.selector)
      .map((pair) => pair.join('='))
      .join(),
    internalLocal: spec.internalTrafficPolicy === 'Local',
  }),
);

export const readLabels = reader(
  'an object',
  v.object({ metadata: v.object({ labels: textsByName }) }),
  ({ metadata }) => metadata.labels,
);

export const fullName = ({ namespace, name }: { namespace: string; name: string }): string => `${namespace}/${name}`;
