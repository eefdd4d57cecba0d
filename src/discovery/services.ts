import type { Endpoint } from '../model/address.ts';
import { knownBackends, serviceLabel, type Backend, type ServiceInfo, type UnusableService } from '../model/service.ts';
import type { WantedService } from '../model/settings.ts';
import { cached, getIfThere } from './api/lists.ts';
import { Backends } from './backends.ts';
import { jittered, type Context } from './context.ts';
import {
  describePort,
  readService,
  type Service,
  type ServicePort,
  serviceQuery,
  tcpPortOf,
} from './objects/service.ts';
import type { PolicyTarget } from './target-policies.ts';
import { Task } from './task.ts';

const FIRST_RETRY_MS = 2000;
const MOST_RETRY_MS = 15_000;

/** One Service, read now and then: its addresses change only if it is made anew. */
export class FollowedService {
  readonly task: Task;
  /** Only `withBackends`. */
  readonly backends: Backends | undefined;
  readonly #context: Context;
  readonly #wanted: Omit<WantedService, 'severity'>;
  /** Undefined until the API has answered. */
  #found: Service | 'missing' | undefined;
  /** When the last read began, in epoch milliseconds. */
  #triedAt = 0;

  /** With `awaitsPort`, one that lacks the port is read again as soon as a missing one is. */
  constructor(
    context: Context,
    { namespace, name, port }: WantedService,
    { awaitsPort = false, withBackends = false } = {},
  ) {
    let misses = 0;
    this.#context = context;
    this.#wanted = { namespace, name, port };
    this.task = new Task(context, {
      what: `Service ${namespace}/${name}`,
      needs: `get on services in namespace ${namespace}`,
      run: async (signal) => {
        this.#triedAt = Date.now();
        const found = await getIfThere(context.client, cached(serviceQuery(namespace, name)), readService, signal);
        this.#found = found ?? 'missing';
        misses = !found || (awaitsPort && this.lacksPort) ? misses + 1 : 0;
        return misses === 0
          ? undefined
          : jittered(Math.min(FIRST_RETRY_MS * misses, MOST_RETRY_MS) * context.stretch());
      },
    });
    this.backends = withBackends ? new Backends(context, this.#wanted) : undefined;
  }

  stop(): void {
    this.task.stop();
    this.backends?.task.stop();
  }

  /** Sees to it that a read begins after this epoch time. */
  readAfter(time: number): void {
    if (this.#triedAt < time) this.task.soon(MOST_RETRY_MS * (this.#context.stretch() - 1));
  }

  /** Undefined while the Service is unknown, or the number of a port that is wanted by name. */
  info(): ServiceInfo | undefined {
    const entry = this.#entry();
    const port = entry?.port ?? this.#wanted.port;
    if (!this.#found || typeof port === 'string') return undefined;
    if (this.#found === 'missing') return { ...this.#wanted, port, clusterIps: [], missing: true };
    const { vips, internalLocal, externalLocal } = this.#found;
    return {
      ...this.#wanted,
      port,
      clusterIps: vips,
      nodePort: entry?.nodePort,
      ...(internalLocal && { internalLocal }),
      ...(externalLocal && { externalLocal }),
      ...(entry && !this.isExternalName && this.backends?.behind(entry.name)),
    };
  }

  /** Why it cannot be probed, if that is so. */
  unusable(): UnusableService | undefined {
    if (!this.#found) return undefined;
    if (this.#found === 'missing') return { ...this.#wanted, reason: 'no_such_service', ports: [] };
    const ports = this.#found.ports.map(describePort);
    if (this.isExternalName) return { ...this.#wanted, reason: 'external_name', ports };
    return this.lacksPort ? { ...this.#wanted, reason: 'no_such_port', ports } : undefined;
  }

  /** With the port's number, once that is known. */
  get label(): string {
    return serviceLabel({ ...this.#wanted, port: this.#entry()?.port ?? this.#wanted.port });
  }

  /** Undefined while it is unknown or missing. */
  get labels(): Service['labels'] | undefined {
    return typeof this.#found === 'object' ? this.#found.labels : undefined;
  }

  get uid(): string | undefined {
    return typeof this.#found === 'object' ? (this.#found.uid ?? undefined) : undefined;
  }

  get isExternalName(): boolean {
    return typeof this.#found === 'object' && this.#found.externalName !== undefined;
  }

  get lacksPort(): boolean {
    return typeof this.#found === 'object' && !this.isExternalName && !this.#entry();
  }

  /** Undefined until its backends have been read. */
  policyTarget(): PolicyTarget | undefined {
    if (!this.#entry() || !this.backends?.hasBeenRead) return undefined;
    const backends = (): Backend[] => {
      const info = this.info();
      return info ? knownBackends(info) : [];
    };
    return { target: this.label, namespace: this.#wanted.namespace, protocol: 'TCP', backends };
  }

  /** Its first address and port. */
  vip(): Endpoint | undefined {
    if (typeof this.#found !== 'object') return undefined;
    const [address] = this.#found.vips;
    const port = this.#found.ports[0]?.port ?? this.#wanted.port;
    return address === undefined || typeof port === 'string' ? undefined : { address, port };
  }

  #entry(): ServicePort | undefined {
    return typeof this.#found === 'object' ? tcpPortOf(this.#found, this.#wanted.port) : undefined;
  }
}
