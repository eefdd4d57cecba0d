import { isIP } from 'node:net';
import * as v from 'valibot';
import type { Endpoint } from '../model/address.ts';
import { distinct } from '../util/groups.ts';
import type { ServiceInfo } from '../model/inventory.ts';
import type { ServiceName } from '../model/settings.ts';
import { unlessAbsent } from './api/errors.ts';
import { cached, reader } from './api/lists.ts';
import type { Backends } from './backends.ts';
import { type Context, jittered } from './context.ts';
import { inNamespace, many, port, text } from './objects/fields.ts';
import { Task } from './task.ts';

const FIRST_RETRY_MS = 2000;
const MOST_RETRY_MS = 15_000;

export const readService = reader(
  'a Service',
  v.object({
    spec: v.object({
      clusterIP: text,
      clusterIPs: many(v.string()),
      ports: many(v.object({ name: text, port, protocol: text, nodePort: v.nullish(port) })),
      type: text,
      internalTrafficPolicy: text,
      externalTrafficPolicy: text,
    }),
  }),
  // The primary family comes first. A headless Service says "None".
  ({ spec }) => ({
    ips: distinct([spec.clusterIP ?? '', ...spec.clusterIPs]).filter((ip) => isIP(ip) !== 0),
    ports: spec.ports,
    isExternalName: spec.type === 'ExternalName',
    internalLocal: spec.internalTrafficPolicy === 'Local',
    externalLocal: spec.externalTrafficPolicy === 'Local',
  }),
);

/** One Service, read now and then: its addresses change only if it is made anew. */
export class Service {
  readonly task: Task;
  readonly #wanted: ServiceName;
  /** Undefined until the API has answered. */
  #found: ReturnType<typeof readService> | 'missing' | undefined;

  constructor(context: Context, wanted: ServiceName) {
    const { namespace, name } = wanted;
    const path = inNamespace('/api/v1', namespace, `services/${encodeURIComponent(name)}`);
    let misses = 0;
    this.#wanted = wanted;
    this.task = new Task(context, {
      what: `Service ${namespace}/${name}`,
      needs: `get on services in namespace ${namespace}`,
      run: async (signal) => {
        const raw = await unlessAbsent(context.client.get(cached({ path }), signal));
        this.#found = raw === undefined ? 'missing' : readService(raw);
        misses = raw === undefined ? misses + 1 : 0;
        return misses === 0
          ? undefined
          : jittered(Math.min(FIRST_RETRY_MS * misses, MOST_RETRY_MS) * context.stretch());
      },
    });
  }

  info(backends?: Backends): ServiceInfo | undefined {
    if (!this.#found) return undefined;
    if (this.#found === 'missing') return { ...this.#wanted, clusterIps: [], missing: true };
    const { ips, ports, internalLocal, externalLocal, isExternalName } = this.#found;
    // One number can be listed for each protocol, and the probes use TCP.
    const entries = ports.filter(({ port }) => port === this.#wanted.port);
    const entry = entries.find(({ protocol }) => protocol === 'TCP') ?? entries[0];
    return {
      ...this.#wanted,
      clusterIps: ips,
      nodePort: entry?.nodePort || undefined,
      ...(internalLocal && { internalLocal }),
      ...(externalLocal && { externalLocal }),
      ...(entry && !isExternalName && backends?.behind(entry.name ?? '')),
    };
  }

  get isExternalName(): boolean {
    return typeof this.#found === 'object' && this.#found.isExternalName;
  }

  get lacksPort(): boolean {
    if (typeof this.#found !== 'object' || this.isExternalName) return false;
    return !this.#found.ports.some(({ port }) => port === this.#wanted.port);
  }

  /** Its first address and port. */
  vip(): Endpoint | undefined {
    if (this.#found === 'missing') return undefined;
    const address = this.#found?.ips[0];
    return address === undefined ? undefined : { address, port: this.#found?.ports[0]?.port ?? this.#wanted.port };
  }
}
