// The agent's two servers, kept on its own addresses as those appear or change.
import { setTimeout as sleep } from 'node:timers/promises';
import { familyOf, hostPort } from '../model/address.ts';
import type { Log } from '../model/log.ts';
import { isLoopback } from '../net/ip.ts';
import { startEchoResponder } from '../server/echo-responder.ts';
import { startHttpServer } from '../server/http-server.ts';
import { type Binding, type Listeners, NoAddressError, type Unbound } from '../server/listen.ts';
import type { Assembly, Self } from './assemble.ts';

/** An IPv6 address cannot be bound until the kernel has made sure that it is unique, which takes seconds. */
const FIRST_ADDRESS = { patienceMs: 10_000, retryMs: 250 };

/** For kubectl port-forward, and curl on the node. */
function withLoopback(addresses: string[]): string[] {
  if (addresses.some(isLoopback)) return addresses;
  return [...addresses, '127.0.0.1', ...(addresses.some((address) => familyOf(address) === 'ipv6') ? ['::1'] : [])];
}

const echoBinding = ({ addresses, echoPort }: Self): Binding => ({ addresses, port: echoPort });
const httpBinding = ({ addresses, httpPort }: Self): Binding => ({
  addresses: withLoopback(addresses),
  port: httpPort,
});

async function onceAnAddressIsThere(start: () => Promise<Listeners>): Promise<Listeners> {
  const deadline = performance.now() + FIRST_ADDRESS.patienceMs;
  for (;;) {
    try {
      return await start();
    } catch (error) {
      if (!(error instanceof NoAddressError) || performance.now() > deadline) throw error;
      await sleep(FIRST_ADDRESS.retryMs);
    }
  }
}

export class OwnServers {
  readonly #echo: Listeners;
  readonly #http: Listeners;
  readonly #self: () => Self;
  readonly #log: Log;
  #boundFor: Self | undefined;
  #unbound: Unbound[] = [];
  #rebinding: Promise<void> | undefined;

  private constructor(echo: Listeners, http: Listeners, self: () => Self, log: Log) {
    this.#echo = echo;
    this.#http = http;
    this.#self = self;
    this.#log = log;
  }

  static async start({ agent, api, token, callers, self, onProbed }: Assembly, log: Log): Promise<OwnServers> {
    const echo = await onceAnAddressIsThere(() =>
      startEchoResponder({
        ...echoBinding(self()),
        identity: { node: agent.prober.inventory.node, variant: agent.options.settings.variant },
        payload: (reportRoom) => agent.payload(reportRoom),
        news: () => agent.news(),
        // It has a fault in view, and needs results that are newer than that.
        onAgentAsks: () => agent.prober.speed.raise(),
        onProbed,
        callers,
      }),
    );
    const http = await startHttpServer({ ...httpBinding(self()), api, token, callers });
    return new OwnServers(echo, http, self, log);
  }

  /** Cheap when all is bound and nothing has changed. */
  follow(): void {
    const self = this.#self();
    if (this.#rebinding || (self === this.#boundFor && this.#unbound.length === 0)) return;
    this.#rebinding = this.#rebind(self).finally(() => (this.#rebinding = undefined));
  }

  /** For the report. */
  notices(): string[] {
    return this.#unbound.map(({ message }) => `This agent ${message}. It keeps trying.`);
  }

  async close(): Promise<void> {
    await this.#rebinding;
    await Promise.all([this.#echo.close(), this.#http.close()]);
  }

  async #rebind(self: Self): Promise<void> {
    const failed = [...(await this.#echo.rebind(echoBinding(self))), ...(await this.#http.rebind(httpBinding(self)))];
    // A node may well have no IPv6 loopback.
    const unbound = failed.filter(({ address }) => self.addresses.includes(address));
    const known = this.#unbound.map(hostPort);
    for (const { message } of unbound.filter((endpoint) => !known.includes(hostPort(endpoint))))
      this.#log('warn', 'address_not_bound', { problem: message });
    const hasMoved = this.#boundFor !== undefined && self !== this.#boundFor;
    if (unbound.length === 0 && (known.length > 0 || hasMoved)) this.#log('info', 'addresses_bound', { ...self });
    this.#unbound = unbound;
    this.#boundFor = self;
  }
}
