import type { InferOutput } from 'valibot';
import { MOST_APPLICATIONS } from '../model/application.ts';
import { DEFAULT_DEBUG_IMAGE } from '../model/settings.ts';
import { VARIANTS } from '../model/terms.ts';
import { labelName } from './check-labels.ts';
import { canonicalHost, parseEndpoint, parseSubnet } from './addresses.ts';
import { customChecks } from './custom-checks.ts';
import {
  choice,
  dnsLabel,
  domain,
  duration,
  type Field,
  filePath,
  integer,
  ip,
  list,
  matching,
  objectName,
  onOff,
  parseSwitch,
  port,
  scalar,
} from './fields.ts';
import { acknowledgedPath, disabledPath } from './path-names.ts';
import { wantedService } from './services.ts';

interface Setting {
  field: Field<unknown>;
  /** The default, as a user would write it. */
  fallback?: string;
  /** What `--help` shows after the flag. A `BOOL` flag may stand alone, and a `LIST` flag may be repeated. */
  takes: string;
  about: string;
}

function parseHairpin(text: string): 'auto' | 'on' | 'off' | undefined {
  const on = parseSwitch(text);
  if (on !== undefined) return on ? 'on' : 'off';
  return text.toLowerCase() === 'auto' ? 'auto' : undefined;
}

// Helm reads a bare `on` as true.
const hairpinMode = scalar('auto, on or off', parseHairpin, { form: { enum: ['auto', 'on', 'off', true, false] } });

const account = scalar('uid:gid with neither being 0, as 65532:65532', (text) => {
  const ids = /^([1-9]\d{0,8}):([1-9]\d{0,8})$/.exec(text);
  return ids ? { uid: Number(ids[1]), gid: Number(ids[2]) } : undefined;
});

// The URL form is what a kubeconfig holds.
const balancer = scalar(
  'a host name or address with an optional port, as api.example.com:6443',
  (text) => parseEndpoint(text.replace(/^https:\/\/([^/]*)\/?$/i, '$1'), 443, canonicalHost),
  { form: { pattern: /https:\/\/[\w.:%[\]-]+\/?|[\w.:%[\]-]+/i } },
);

const subnet = scalar('an address or a range, as 203.0.113.0/24', parseSubnet, {
  form: { pattern: /[\w.:%[\]-]+(\/\d+)?/ },
});

const selector = matching('a label selector, as k8s-app=kube-dns', /^[\w!][\w./=!,() -]*$/);
// It is pasted into a shell as part of a command.
const image = matching('an image, as registry.example.com/tools/netshoot:v0.14', /^[a-zA-Z0-9][\w.:/@-]{0,254}$/);
const timeout = duration(10, 60_000);
const rate = integer(1, 1_000_000);

/** Each setting, once. Its flag and its variable are derived from its key. */
const TABLE = {
  variant: { field: choice(VARIANTS), fallback: 'host', takes: 'host|pod', about: 'The network that this agent is on' },
  nodeName: { field: objectName, takes: 'NAME', about: 'The node that this agent is on' },
  nodeIps: { field: list(ip), fallback: '', takes: 'LIST', about: "The node's addresses" },
  podIps: { field: list(ip), fallback: '', takes: 'LIST', about: "This agent's own addresses" },
  podName: { field: objectName, takes: 'NAME', about: "This agent's pod" },
  namespace: { field: dnsLabel, fallback: 'pathprobe', takes: 'NAME', about: 'The namespace of the agents' },
  name: { field: dnsLabel, fallback: 'pathprobe', takes: 'NAME', about: 'Prefix of the DaemonSets and Services' },
  inventory: { field: filePath, takes: 'FILE', about: 'Probe what this file lists, instead of asking Kubernetes' },
  serviceAccountDir: {
    field: filePath,
    fallback: '/var/run/secrets/kubernetes.io/serviceaccount',
    takes: 'DIR',
    about: "Holds the API's ca.crt and token",
  },
  resolvConf: {
    field: filePath,
    fallback: '/etc/resolv.conf',
    takes: 'FILE',
    about: 'Names the nameservers, in a cluster',
  },

  httpPort: { field: port, fallback: '9473', takes: 'PORT', about: 'Port of the reports and metrics' },
  echoPort: { field: port, fallback: '9474', takes: 'PORT', about: 'Port of the echo responder, TCP and UDP' },
  allowFrom: {
    field: list(subnet),
    fallback: '',
    takes: 'LIST',
    about: "Ranges that may call, besides the private ones and the cluster's",
  },
  tokenFile: { field: filePath, takes: 'FILE', about: 'Holds a bearer token that guards the HTTP routes' },
  runAs: { field: account, takes: 'UID:GID', about: 'Who to become once the raw sockets are open' },

  interval: {
    field: duration(100, 3_600_000),
    fallback: '25s',
    takes: 'TIME',
    about: 'Time between counted probes of a peer; some checks run more often',
  },
  window: {
    field: duration(100, 86_400_000),
    fallback: '5m',
    takes: 'TIME',
    about: 'Time that a success ratio covers',
  },
  connectTimeout: {
    field: timeout,
    fallback: '900ms',
    takes: 'TIME',
    about: 'Deadline to connect; under 1s, a lost SYN shows',
  },
  replyTimeout: { field: timeout, fallback: '1s', takes: 'TIME', about: 'Deadline for an echo, ICMP or DNS reply' },
  httpTimeout: { field: timeout, fallback: '6s', takes: 'TIME', about: 'Deadline for an HTTP(S) reply' },
  peers: { field: integer(1, 256), fallback: '8', takes: 'N', about: 'Nodes that each agent probes all the time' },
  icmp: { field: onOff, fallback: 'true', takes: 'BOOL', about: 'Also probe with ICMP, which needs NET_RAW' },

  hairpin: {
    field: hairpinMode,
    fallback: 'auto',
    takes: 'auto|on|off',
    about: "Probe a control-plane node's own redirect port",
  },
  hairpinPort: { field: port, fallback: '4443', takes: 'PORT', about: 'The port that is redirected to the API server' },
  apiPort: { field: port, takes: 'PORT', about: 'API port on control-plane nodes, if the Service hides it' },
  apiLoadBalancer: { field: balancer, takes: 'HOST:PORT', about: "The API's load balancer, to probe as well" },

  clusterDomain: { field: domain, takes: 'NAME', about: 'The cluster domain, if resolv.conf does not reveal it' },
  dnsNamespace: { field: dnsLabel, fallback: 'kube-system', takes: 'NAME', about: 'The namespace of the cluster DNS' },
  dnsSelector: { field: selector, fallback: 'k8s-app=kube-dns', takes: 'LABELS', about: 'Selects its EndpointSlices' },
  dnsNames: { field: list(domain), fallback: '', takes: 'LIST', about: 'More names that must resolve' },

  ownService: { field: onOff, fallback: 'true', takes: 'BOOL', about: "Probe pathprobe's own ClusterIP Service" },
  services: {
    field: list(wantedService),
    fallback: '',
    takes: 'LIST',
    about: 'More Services to probe, as namespace/name:port',
  },
  annotations: {
    field: onOff,
    fallback: 'true',
    takes: 'BOOL',
    about: 'Watch what has the annotation pathprobe.io/probe',
  },
  annotationNamespaces: {
    field: list(dnsLabel),
    fallback: '',
    takes: 'LIST',
    about: 'The only namespaces whose annotations count',
  },
  annotationsPerNamespace: {
    field: integer(1, MOST_APPLICATIONS),
    fallback: '50',
    takes: 'N',
    about: 'Most annotated objects to watch in one namespace',
  },
  annotationsInCluster: {
    field: integer(1, MOST_APPLICATIONS),
    fallback: '1000',
    takes: 'N',
    about: 'Most annotated objects to watch in all',
  },
  custom: { field: customChecks, fallback: '', takes: 'YAML', about: 'Your own TCP, HTTP(S), DNS and ICMP checks' },
  disable: {
    field: list(disabledPath),
    fallback: '',
    takes: 'LIST',
    about: 'Paths to switch off, as PATH or PATH/FAMILY',
  },
  acknowledge: {
    field: list(acknowledgedPath),
    fallback: '',
    takes: 'LIST',
    about: 'What is closed on purpose, as PATH or PATH/PROTOCOL',
  },

  events: { field: onOff, fallback: 'true', takes: 'BOOL', about: 'Write findings as Kubernetes Events' },
  nodeCondition: {
    field: onOff,
    fallback: 'false',
    takes: 'BOOL',
    about: 'Set a Node condition for a fault of that node alone',
  },
  commands: {
    field: choice(['auto', 'kubectl', 'ssh']),
    fallback: 'auto',
    takes: 'auto|kubectl|ssh',
    about: 'How suggested commands reach a node',
  },
  reservedLabels: {
    field: list(labelName),
    fallback: '',
    takes: 'LIST',
    about: "More labels that an application's alert never takes from its owner",
  },
  debugImage: {
    field: image,
    fallback: DEFAULT_DEBUG_IMAGE,
    takes: 'IMAGE',
    about: 'The image in suggested kubectl commands',
  },

  apiTlsBudget: { field: rate, fallback: '50', takes: 'N', about: 'TLS requests a second to the API, from all agents' },
  apiConnectBudget: {
    field: rate,
    fallback: '500',
    takes: 'N',
    about: 'Connects a second to the API, from all agents',
  },
  dnsBudget: { field: rate, fallback: '500', takes: 'N', about: 'DNS queries a second, from all agents' },
  serviceBudget: {
    field: rate,
    fallback: '500',
    takes: 'N',
    about: 'Connects a second to backends and NodePorts, from all agents',
  },
  targetBudget: {
    field: rate,
    fallback: '50',
    takes: 'N',
    about: 'Probes a second of each check or Service, from all agents',
  },
  bulkBudget: {
    field: integer(1, 100),
    fallback: '6',
    takes: 'N',
    about: 'Kilobytes a second of bulk transfers, for each agent',
  },
  fanOut: { field: integer(1, 10_000), fallback: '256', takes: 'N', about: 'Most nodes that /cluster asks' },
  watchAllUpTo: {
    field: integer(0, 100_000),
    fallback: '300',
    takes: 'N',
    about: 'Above this many nodes, watch only a few EndpointSlices',
  },
} satisfies Record<string, Setting>;

type ValueOf<S extends Setting> = InferOutput<S['field']> | (S extends { fallback: string } ? never : undefined);

export type Key = keyof typeof TABLE;
/** Durations are milliseconds. A setting that has no default may be undefined. */
export type Settings = { [K in Key]: ValueOf<(typeof TABLE)[K]> };

export const SETTINGS: Record<Key, Setting> = TABLE;
export const KEYS = Object.keys(SETTINGS) as Key[];

export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
export const variableOf = (key: string): string => `PATHPROBE_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
