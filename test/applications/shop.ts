// A model of a shop behind a balancer and two controller pods. It routes each request itself, and knows nothing of hops.
import { afterEach, beforeEach, vi } from 'vitest';
import { ApplicationMonitor } from '../../src/paths/applications/monitor.ts';
import { seededRandom } from '../probes/probing.ts';
import { inventoryOf } from '../support/plan-input.ts';

const DAY = 86_400_000;
export const OK = { ok: true, durationMs: 1 };
export const failed = (reason, message) => ({ ok: false, reason, message });
export const REFUSED = failed('refused', 'connection refused');
export const SILENT = failed('timeout', 'no answer to the connect within 900 ms');
export const answers = (status) => ({ ...failed('http_status', `answered ${status}`), details: { status } });

export const serviceOf = (name, more = {}) => ({
  namespace: 'shop',
  name,
  port: 80,
  ports: ['80 (http)'],
  clusterIps: ['10.3.0.80'],
  targetPort: 8080,
  selector: `app=${name}`,
  notReady: 0,
  containerPorts: [{ port: 8080, name: 'http' }],
  backends: [1, 2].map((n) => ({ address: `10.4.${n}.8`, port: 8080, pod: `${name}-${n}`, node: `n${n}` })),
  ...more,
});

export const applicationOf = (kind, name, more = {}) => ({
  subject: `shop/${kind.toLowerCase()}/${name}`,
  kind,
  namespace: 'shop',
  name,
  labels: { team: 'payments' },
  severity: 'critical',
  ...more,
});

export function useFakeTimeAndChance() {
  beforeEach(() => {
    vi.useFakeTimers({ now: Date.parse('2030-01-01T00:00:00Z') });
    vi.spyOn(Math, 'random').mockImplementation(seededRandom(3));
  });
  afterEach(() => {
    vi.useRealTimers();
    vi.restoreAllMocks();
  });
}

export class Shop {
  random = seededRandom(7);
  applications = [applicationOf('Ingress', 'storefront')];
  service = serviceOf('web');
  controller = serviceOf('nginx', {
    namespace: 'ingress',
    clusterIps: ['10.3.0.90'],
    nodePort: 30080,
    healthCheckNodePort: 30999,
    externalLocal: true,
    backends: [1, 2].map((n) => ({ address: `10.4.${n}.9`, port: 80, pod: `nginx-${n}`, node: `n${n}` })),
  });
  balancers = [{ address: '10.9.9.9', port: 80, isShortCircuited: false }];
  certificate = { expiry: Date.now() + 60 * DAY, fitsHost: true };
  /** By `address:port` or by name: what everyone meets there, and what only the agents do. */
  broken = {};
  closedToAgents = {};
  /** The controller pods that can open no connection. */
  stuck = [];
  /** The applications whose requests all controller pods give up on. */
  stuckFor = [];
  /** The controller's other users, besides those that are watched. */
  unwatched = [{ kind: 'Ingress', namespace: 'blog', name: 'posts' }];
  /** What the Events on the object say. */
  openIncidents = [];
  errorShare = 0;
  hasOtherKinds = false;
  /** What the host agents see of its Service. */
  harm = undefined;
  platform = [];
  inherited = [];
  isApiDown = false;
  /** By subject: what has been sent for it. */
  sent = new Map();
  monitors = [];
  #ways = new Map();

  constructor(nodes = ['n0'], size = 3) {
    const all = inventoryOf(size, 'n0');
    this.monitors = nodes.map((node) => {
      const inventory = { ...all, node, zone: `z${Number(node.slice(1)) % 3}` };
      const source = {
        all: () => this.applications,
        follow: () => {},
        waysOf: (application) => this.waysOf(application),
        inspect: async (application) => {
          const { ways, skipped } = this.waysOf(application);
          const { isApiDown, hasOtherKinds } = this;
          return isApiDown ? undefined : { ways: ways.map((way) => ({ ...way, hasOtherKinds })), skipped };
        },
        neighboursOf: (own) => [...this.applications.filter((other) => other !== own), ...this.unwatched],
        openIncidentsOf: async () => this.openIncidents,
        blindSpots: () => [],
      };
      return new ApplicationMonitor({
        source,
        windowMs: 60_000,
        log: (_, __, { error }) => {
          throw new Error(error);
        },
        families: () => ['ipv4'],
        inventory: () => inventory,
        platformFaults: () => this.platform,
        harmTo: async () => this.harm,
        probe: () => async (hop, way, connectOnly) => {
          this.sent.set(way.subject, (this.sent.get(way.subject) ?? 0) + 1);
          const isRequest = way.request !== undefined && !connectOnly;
          const isInner = ['health_port', 'service', 'backend'].includes(hop.kind);
          if (this.stuckFor.includes(way.subject) && !isInner) return answers(504);
          const outcome =
            this.closedToAgents[`${node} ${hop.address}`] ??
            this.closedToAgents[hop.address] ??
            this.send(hop, isRequest);
          return { ...outcome, certificate: way.request?.tls && outcome.ok ? this.certificate : undefined };
        },
      });
    });
  }

  change(service) {
    this.service = { ...this.service, changedAt: Date.now(), ...service };
    this.#ways.clear();
  }

  waysOf({ subject, kind, path }) {
    const way =
      kind === 'Service'
        ? { balancers: [], request: path && { host: 'web.shop.svc', path, tls: false, isStrict: true } }
        : {
            balancers: this.balancers,
            controller: this.controller,
            request: { host: 'shop.example', path: '/', tls: true, isStrict: false },
          };
    if (!this.#ways.has(subject))
      this.#ways.set(subject, { ways: [{ ...way, subject, services: [this.service] }], skipped: [] });
    return this.#ways.get(subject);
  }

  send({ address, port }, isRequest) {
    const any = (pods) => pods[Math.floor(this.random() * pods.length)];
    const { controller, service } = this;
    const own = this.broken[`${address}:${port}`] ?? this.broken[address];
    if (own) return own.reason === 'http_status' && !isRequest ? OK : own;
    if (address === '10.9.9.9') {
      const healthy = ['10.1.0.1', '10.1.0.2'].filter((node) => !this.broken[`${node}:30999`]);
      return healthy.length > 0 ? this.send({ address: any(healthy), port: 30080 }, isRequest) : answers(503);
    }
    if (port === 30080) return this.send(controller.backends[Number(address.at(-1)) - 1], isRequest);
    if (address === '10.3.0.90') return this.send(any(controller.backends), isRequest);
    if (controller.backends.some((one) => one.address === address)) {
      if (service.backends.length === 0) return answers(503);
      if (this.stuck.includes(address)) return answers(504);
      const behind = this.send(any(service.backends), isRequest);
      return behind.ok || behind.details ? behind : answers(502);
    }
    if (address === '10.3.0.80')
      return service.backends.length > 0 ? this.send(any(service.backends), isRequest) : REFUSED;
    if (!address.endsWith('.8')) return OK;
    if (port !== 8080) return REFUSED;
    return isRequest && this.random() < this.errorShare ? answers(500) : OK;
  }

  get faults() {
    return this.monitors.flatMap(({ faults }) => faults);
  }

  /** Returns the faults of each second. */
  async run(seconds) {
    const seen = [];
    for (let second = 0; second < seconds; second++) {
      for (const monitor of this.monitors) monitor.tick(this.inherited, performance.now());
      await vi.advanceTimersByTimeAsync(1000);
      seen.push(this.faults);
    }
    return seen;
  }
}
