const RESOURCES = {
  Node: 'nodes',
  Namespace: 'namespaces',
  Pod: 'pods',
  Service: 'services',
  EndpointSlice: 'endpointslices',
  DaemonSet: 'daemonsets',
  NetworkPolicy: 'networkpolicies',
  Event: 'events',
  ValidatingWebhookConfiguration: 'validatingwebhookconfigurations',
  MutatingWebhookConfiguration: 'mutatingwebhookconfigurations',
  APIService: 'apiservices',
  Ingress: 'ingresses',
  HTTPRoute: 'httproutes',
  Gateway: 'gateways',
  IPAddress: 'ipaddresses',
};
const HISTORY = 1000;

const keyOf = ({ kind, metadata }) => `${RESOURCES[kind]}/${metadata.namespace ?? ''}/${metadata.name}`;

function matchesLabels(labels = {}, selector) {
  // Commas inside parentheses belong to a set.
  return (selector?.split(/,(?![^(]*\))/) ?? []).every((term) => {
    const set = /^\s*(\S+) (in|notin) \((.*)\)\s*$/.exec(term);
    if (set)
      return (
        set[3]
          .split(',')
          .map((value) => value.trim())
          .includes(labels[set[1]]) ===
        (set[2] === 'in')
      );
    const pair = /^([^!=]+)(!=|==?)(.*)$/.exec(term);
    if (pair) return (labels[pair[1]] === pair[3]) === (pair[2] !== '!=');
    return term.startsWith('!') ? !(term.slice(1) in labels) : term in labels;
  });
}

const matchesFields = (object, selector) =>
  (selector?.split(',') ?? []).every((term) => {
    const [path, value] = term.split('=');
    return path.split('.').reduce((part, key) => part?.[key], object) === value;
  });

/** Whether an object is among those that a request asks for. */
export const selects = ({ resource, namespace, name, params }, object) =>
  object !== undefined &&
  RESOURCES[object.kind] === resource &&
  (namespace === undefined || object.metadata.namespace === namespace) &&
  (name === undefined || object.metadata.name === name) &&
  matchesLabels(object.metadata.labels, params.labelSelector) &&
  matchesFields(object, params.fieldSelector);

/** The stand-in's etcd. Several servers can share one. */
export class FakeStore {
  version = 1;
  /** A watch from before this version is too old. */
  oldest = 0;
  history = [];
  listeners = new Set();
  #objects = new Map();

  /** Creates or replaces. Arrays are flattened. */
  put(...objects) {
    for (const object of objects.flat(Infinity)) {
      const after = { ...object, metadata: { ...object.metadata, resourceVersion: String(++this.version) } };
      const before = this.#objects.get(keyOf(object));
      this.#objects.set(keyOf(object), after);
      this.#record({ version: this.version, before, after });
    }
  }

  remove(...objects) {
    for (const object of objects.flat(Infinity)) {
      const before = this.#objects.get(keyOf(object));
      if (this.#objects.delete(keyOf(object))) this.#record({ version: ++this.version, before, after: undefined });
    }
  }

  /** In key order, as etcd gives them. */
  select(request) {
    return [...this.#objects]
      .filter(([, object]) => selects(request, object))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, object]) => object);
  }

  /** Forgets the history, so that every watch that resumes is answered with 410. */
  compact() {
    this.oldest = ++this.version;
    this.history = [];
  }

  #record(change) {
    if (this.history.push(change) > HISTORY) this.oldest = this.history.shift().version;
    for (const listener of this.listeners) listener(change);
  }
}
