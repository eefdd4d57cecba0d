import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { mergeFindings } from '../../src/engine/track/merge.ts';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { Writer } from '../../src/notify/writer.ts';
import { REGISTRY } from '../../src/registry.ts';

export function withVirtualClock() {
  beforeEach(() => void vi.useFakeTimers({ now: Date.parse('2026-01-01T03:00:00Z') }));
  afterEach(() => void vi.useRealTimers());
}

export const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);

export const finding = (cause, subject, fields = {}) => ({
  cause,
  subject,
  subjectKind: subject === 'cluster' ? 'cluster' : 'node',
  severity: 'critical',
  since: new Date().toISOString(),
  summary: `Something is wrong with ${subject}.`,
  evidence: [],
  next: [],
  ...fields,
});

/** Objects by their path, with the API's rules on names and resource versions. */
export class Api {
  objects = new Map();
  writes = [];
  requests = 0;
  /** What every request fails with. */
  failure = undefined;
  closedNamespace = undefined;
  unreadableNamespace = undefined;
  #version = 0;

  put(path, object) {
    this.objects.set(path, { ...object, metadata: { ...object.metadata, resourceVersion: String(++this.#version) } });
  }

  async #arrive() {
    this.requests++;
    await new Promise((resolve) => setTimeout(resolve, 5));
    if (this.failure) throw this.failure;
  }

  async get({ path }) {
    await this.#arrive();
    if (path.includes(`/namespaces/${this.unreadableNamespace}/events`)) throw new StatusError(403);
    if (!this.objects.has(path)) throw new StatusError(404);
    return structuredClone(this.objects.get(path));
  }

  async write({ method, path, body }) {
    await this.#arrive();
    if (path.includes(`/namespaces/${this.closedNamespace}/`)) throw new StatusError(403);
    const at = method === 'POST' ? `${path}/${body.metadata.name}` : path.replace(/\/status$/, '');
    const known = this.objects.get(at);
    if (method === 'POST' && known) throw new StatusError(409);
    if (method === 'PUT' && known?.metadata.resourceVersion !== body.metadata.resourceVersion)
      throw new StatusError(409);
    this.put(at, JSON.parse(JSON.stringify(body)));
    this.writes.push(body);
  }
}

/** Nodes that each run `jobFor`. A test sets their `findings`. Each hears those that `hears` allows. */
export function cluster(names, jobFor, { zoneOf = () => 'a', hears = () => true, nodeCount = names.length } = {}) {
  const api = new Api();
  const agents = names.map((node) => ({ node, zone: zoneOf(node) }));
  const nodes = Object.fromEntries(
    agents.map((agent) => [agent.node, { ...agent, settled: true, findings: [], logs: [] }]),
  );
  const start = (node) => {
    const self = nodes[node];
    const witness = {
      settings: {
        namespace: 'pathprobe',
        name: 'pathprobe',
        variant: 'host',
        dnsNamespace: 'kube-system',
        dnsSelector: 'a=b',
      },
      client: api,
      log: (_level, event) => self.logs.push(event),
      inventory: () => ({ node, zone: self.zone, agents, nodeCount, dns: {} }),
      peers: () => names.filter((other) => other !== node),
      writesForNode: () => !self.isSilent,
      isAfterRestart: () => self.isAfterRestart ?? false,
      findings: () => self.findings,
      marksOf: () => [],
      async nearbyVerdict() {
        const speakers = Object.values(nodes).filter((other) => other === self || hears(node, other.node));
        return {
          findings: mergeFindings(speakers, self.zone, Date.now(), REGISTRY),
          asked: names.length - 1,
          answered: speakers.length - 1,
        };
      },
    };
    self.writer?.stop();
    self.writer = new Writer(witness, jobFor(witness));
    onTestFinished(() => self.writer.stop());
  };
  names.forEach(start);
  const everywhere = (findingsOf) => Object.values(nodes).forEach((node) => (node.findings = findingsOf(node.node)));
  return { api, nodes, everywhere, restart: start };
}
