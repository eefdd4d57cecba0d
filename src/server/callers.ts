// Who is calling: a stranger, somebody on the cluster's network, or one who may see everything.
import { randomUUID, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Subnet } from '../model/address.ts';
import type { Identity } from '../model/check.ts';
import type { Inventory } from '../model/inventory.ts';
import { privateAnd, type AddressSet } from '../net/address-set.ts';
import { echoPass, signRequest } from '../net/signature.ts';
import { clusterAddresses, type ClusterAddresses } from './cluster-addresses.ts';
import { isSameSecret } from './http-token.ts';
import { isInSameNetwork } from './same-network.ts';

/** How far a signature's time may be from this agent's. A challenge lasts as long. */
const FRESH_MS = 120_000;
/** A proxy on the node, such as an ingress controller or the API server, calls for somebody else. */
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-uri', 'via'];

export interface CallersOptions {
  allowFrom?: Subnet[];
  key?: () => string | undefined;
  inventory?: () => Inventory;
  /** A pod agent's own addresses, which it knows with no API. */
  podAddresses?: string[];
  /** Agents that follow an inventory file may share no secret, so they go by the addresses in it. */
  trustsListedAgents?: boolean;
}

export class Callers {
  readonly #options: CallersOptions;
  readonly #allowed: AddressSet;
  #cluster: { of: Inventory; addresses: ClusterAddresses } | undefined;
  #challenge = { text: '', endsAt: -Infinity };

  constructor(options: CallersOptions = {}) {
    this.#options = options;
    this.#allowed = privateAnd(options.allowFrom ?? []);
  }

  /** Anybody else is ignored, unless the request proves more. */
  knows(source: string): boolean {
    return this.#allowed.has(source) || this.#addresses()?.members.has(source) === true;
  }

  /** Prometheus may be masqueraded to a node that this agent does not know. */
  mayScrape(source: string): boolean {
    return this.#addresses()?.nearNodes.has(source) === true;
  }

  isEchoPass(offered: Buffer, self: Identity): boolean {
    const expected = echoPass(this.#options.key?.(), self);
    return expected !== undefined && timingSafeEqual(offered, expected);
  }

  /** A stale one was made with the key, by a wrong clock or long ago. */
  signature(offered: string | undefined, ownAddress: string, url: string): 'valid' | 'stale' | 'none' {
    const key = this.#options.key?.();
    if (offered === undefined || key === undefined) return 'none';
    const [stamp = ''] = offered.split('.');
    if (!isSameSecret(offered, signRequest(key, ownAddress, url, stamp))) return 'none';
    return Math.abs(Number(stamp) * 1000 - Date.now()) < FRESH_MS || stamp === this.challenge() ? 'valid' : 'stale';
  }

  challenge(): string {
    const now = performance.now();
    if (now >= this.#challenge.endsAt) this.#challenge = { text: randomUUID(), endsAt: now + FRESH_MS };
    return this.#challenge.text;
  }

  /** Whether a caller with no signature may see everything, because of where it is. */
  async isTrustedPlace(socket: Socket, source: string, headers: IncomingHttpHeaders): Promise<boolean> {
    if (PROXY_HEADERS.some((name) => name in headers)) return false;
    if (await isInSameNetwork(socket).catch(() => false)) return true;
    return this.isListedAgent(source);
  }

  isListedAgent(source: string): boolean {
    return this.#options.trustsListedAgents === true && this.#addresses()?.agents.has(source) === true;
  }

  /** Built only when it is needed, which in a private network is never. */
  #addresses(): ClusterAddresses | undefined {
    const inventory = this.#options.inventory?.();
    if (inventory && inventory !== this.#cluster?.of)
      this.#cluster = { of: inventory, addresses: clusterAddresses(inventory, this.#options.podAddresses ?? []) };
    return this.#cluster?.addresses;
  }
}
