// A Service, an Ingress or an HTTPRoute that is watched, and the way that its clients take.
import * as v from 'valibot';
import type { Endpoint } from './address.ts';
import { amount, flag, list, maybe, name, or, routingLabels, text, word } from './schema-parts.ts';
import type { Backend } from './service.ts';
import { SEVERITIES, type Severity } from './terms.ts';

export const APPLICATION_KINDS = ['Service', 'Ingress', 'HTTPRoute'] as const;
export type ApplicationKind = (typeof APPLICATION_KINDS)[number];

/** In the whole cluster. */
export const MOST_APPLICATIONS = 2000;

/** Of the policies or pods that one finding names. */
export const MOST_BLAMED = 16;

export interface Application {
  /** Of its findings, as `shop/ingress/storefront`. For an entry of the setting `services`, its label. */
  subject: string;
  kind: ApplicationKind;
  namespace: string;
  name: string;
  uid?: string;
  labels: Record<string, string>;
  severity: Severity;
  /** Of a Service, by number or name. The default is its first TCP port. */
  port?: number | string;
  /** The port is only its Namespace's default, so the first serves if the Service lacks it. */
  isPortInherited?: true;
  /** With this a Service gets a GET in place of a connect, and only 2xx and 3xx pass. */
  path?: string;
  /** The operator has named it, so its backends may be anywhere. */
  isInSettings?: true;
}

export const applicationSubject = (object: Pick<Application, 'kind' | 'namespace' | 'name'>): string =>
  `${object.namespace}/${object.kind.toLowerCase()}/${object.name}`;

/** From an object's status, which its controller writes. `address` may be a host name. */
export interface Balancer extends Endpoint {
  /** The nodes' proxies take this address for themselves, so a request from a pod never gets to the balancer. */
  isShortCircuited: boolean;
}

/** One port of a Service. With a `problem`, its lists are empty but for `ports`. */
export interface ServiceHop {
  namespace: string;
  name: string;
  /** A name only if the Service lacks it. */
  port: number | string;
  problem?: 'no_such_service' | 'no_such_port';
  /** All that it has, as `80 (http)`. */
  ports: string[];
  /** Empty for a headless Service. */
  clusterIps: string[];
  targetPort: number | string;
  /** By the port's `appProtocol`, name or number, it expects TLS. */
  speaksTls?: boolean;
  /** As kubectl takes it. Empty if it has none. */
  selector: string;
  /** The ready endpoints, in both families, and at most `MOST_BACKENDS`. */
  backends: Backend[];
  /** How many of its pods are listed as not ready, or have no port of the `targetPort`'s name. */
  notReady: number;
  internalLocal?: boolean;
  externalLocal?: boolean;
  nodePort?: number;
  healthCheckNodePort?: number;
  /** When its ready endpoints were last seen to change, in epoch milliseconds. */
  changedAt?: number;

  // Only an inspection fills in the rest.
  /** The TCP ports that its pods' containers declare. */
  containerPorts?: { port: number; name?: string }[];
  /** Its pods are meant to be gone: no pod matches the selector, or all are being deleted. */
  hasNoPods?: boolean;
  /** The selector that it had when this prober last saw it with endpoints, if that was another. */
  formerSelector?: string;
  /** The NetworkPolicies, as `namespace/name`, that keep the prober from its pods while they admit other clients. */
  deniesProber?: string[];
  /** Those that keep the pods of the way's controller from them. */
  deniesController?: string[];
}

/** The hops of one request, from the outside in. */
export interface Way {
  /** Absent where a connect is all that is sent. `isStrict`: only 2xx and 3xx pass; else any status under 500 does. */
  request?: { host: string; path: string; tls: boolean; isStrict: boolean };
  balancers: Balancer[];
  /** The Service of the Ingress controller or the Gateway, at the port for this request. Absent if none is known. */
  controller?: ServiceHop;
  /** A route can share its requests among several. For a watched Service, it is that one. */
  services: ServiceHop[];
  /** From an inspection: the cluster has a plugin's own kinds of policy, which cannot be read. */
  hasOtherKinds?: boolean;
}

/** What the API says of an application. */
export interface Ways {
  ways: Way[];
  /** A sentence for each part that must not or cannot be probed, and so has no way. */
  skipped: string[];
}

/** What an object's owner must mend. */
export interface Complaint {
  object: { kind: ApplicationKind | 'Namespace'; namespace: string; name: string; uid?: string };
  /** Every agent knows of a wrong annotation. Only an application's probers know that a target of it is refused. */
  about: 'annotation' | 'target';
  message: string;
}

export interface ApplicationSource {
  /** Those that this agent may probe. The same array until there is news. */
  all(): Application[];
  /** The API has yet to answer, so `all` may lack some. */
  awaitsApi(): boolean;
  /** Keeps the ways of these current, and forgets the others'. Cheap when nothing has changed. */
  follow(applications: Application[]): void;
  /** Of one that is followed. Undefined while it is being read, or while a new endpoint has yet to be verified. */
  waysOf(application: Application): Ways | undefined;
  /** Reads any of `all` afresh, with what explains a failure if `withReasons`. Undefined if the API does not answer. */
  inspect(application: Application, withReasons: boolean): Promise<Ways | undefined>;
  /** The other Ingresses and routes, watched or not, that may come in by the same controller as this way. */
  neighboursOf(application: Application, way: Way): Pick<Application, 'kind' | 'namespace' | 'name'>[] | undefined;
  /** The findings whose start, and no end, the Events on its object tell. Undefined if the API does not answer. */
  openIncidentsOf(application: Application): Promise<{ cause: string; summary: string }[] | undefined>;
  complaints(): Complaint[];
  /** What keeps this agent from knowing all applications, such as a missing right. */
  blindSpots(): { reason: string; message: string }[];
}

/** The team that a finding goes to. */
export const ownerSchema = v.object({
  namespace: name,
  /** The object that gets its Events. */
  object: maybe(v.object({ kind: word, name, uid: maybe(word) })),
  labels: maybe(routingLabels),
  /** The fault lies in this Service, as `namespace/name`, of a controller that several namespaces share. */
  controller: maybe(name),
  /** The NetworkPolicies that it blames, as `namespace/name`. */
  policies: maybe(list(name, MOST_BLAMED)),
  /** Where it rests only on pods that do not answer: those pods, as `namespace/name`. */
  silentPods: maybe(list(v.object({ pod: name, node: name }), MOST_BLAMED)),
});
export type Owner = v.InferOutput<typeof ownerSchema>;

/** A lasting fault of an application, as the pod agent that probes it has found it. Times are epoch milliseconds. */
export const applicationFaultSchema = v.object({
  cause: word,
  subject: name,
  owner: ownerSchema,
  severity: or(v.picklist(SEVERITIES), 'warning'),
  summary: text(600),
  evidence: list(text(600), 20),
  /** Each is a kubectl command's arguments. */
  commands: list(list(name, 20), 8),
  first: amount,
  last: amount,
  /** It only gives its words to the finding that the checks of the setting `services` raise. */
  isAccountOnly: flag,
});
export type ApplicationFault = v.InferOutput<typeof applicationFaultSchema>;

/** Where probers differ, the earliest counts. */
export const APPLICATION_STATUSES = ['failing', 'passing', 'not_checked', 'pending'] as const;

/** How one application does, for one agent or for the cluster. */
export const applicationReportSchema = v.object({
  subject: name,
  namespace: name,
  status: or(v.picklist(APPLICATION_STATUSES), 'pending'),
  /** A sentence for each part of its way that is not checked. */
  notChecked: maybe(list(text(600), 8)),
  /** In a cluster's verdict. */
  probedFrom: maybe(list(name, 20)),
});
export type ApplicationReport = v.InferOutput<typeof applicationReportSchema>;
