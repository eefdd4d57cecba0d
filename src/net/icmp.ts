import { randomBytes, randomInt } from 'node:crypto';
import { familyOf, familyName } from '../model/address.ts';
import type { Outcome } from '../model/check.ts';
import { codeOf, messageOf } from '../util/errors.ts';
import { FAMILIES, type Family } from '../model/terms.ts';
import type { Trace } from '../model/trace.ts';
import { attempt, type RunningProbe } from './attempt.ts';
import { failure } from './failure.ts';
import { decodeIcmp, encodePing } from './icmp-message.ts';
import { type IcmpSocket, loadRawSocket, openIcmpSocket } from './icmp-socket.ts';
import { type PingAnswer, type SendPing, trace } from './icmp-trace.ts';
import { addressBytes, sameAddress } from './ip.ts';

export interface Pinger {
  supports(family: Family): boolean;
  ping(address: string, timeoutMs: number): Promise<Outcome>;
  /** Finds the last hop that answers on the way to `address`. Never rejects. */
  trace(address: string, timeoutMs: number): Promise<Trace>;
  /** Until then its sockets keep the process alive. */
  close(): void;
}

const NO_MODULE =
  'the optional raw-socket module is missing, or was built for another Node version; ' +
  'use the container image, or install again with python3, make and a C++ compiler present';
const NO_PRIVILEGE = 'raw sockets need the NET_RAW capability; grant it, or set icmp to false';

/** Opens the raw sockets now, so that the privilege can be dropped. A string says why ICMP is unavailable, and what to do. */
export function openPinger(): Pinger | string {
  const raw = loadRawSocket();
  if (!raw) return NO_MODULE;

  const sockets = new Map<Family, IcmpSocket>();
  const waiting = new Map<number, { address: string; hear: (answer: PingAnswer) => void }>();
  /** Tells this process's replies from those of another that chose the same identifier. */
  const payload = randomBytes(16);

  const read = (family: Family, packet: Buffer, source: string): void => {
    const message = decodeIcmp(family, packet);
    const ping = message && waiting.get(message.tag);
    if (!ping) return;
    const genuine =
      message.kind === 'reply'
        ? message.payload.equals(payload) && sameAddress(source, ping.address)
        : addressBytes(ping.address)?.equals(message.destination);
    if (!genuine) return;
    ping.hear({ kind: message.kind, source });
    // The addon calls in behind Node's back, so promises would wait for some other event. This is one.
    setImmediate(() => undefined);
  };

  const errors: unknown[] = [];
  for (const family of FAMILIES) {
    try {
      sockets.set(
        family,
        openIcmpSocket(raw, family, (packet, source) => read(family, packet, source)),
      );
    } catch (error) {
      errors.push(error);
    }
  }
  if (sockets.size === 0) {
    const denied = errors.some((error) => codeOf(error) === 'EPERM' || codeOf(error) === 'EACCES');
    return denied ? NO_PRIVILEGE : `cannot open a raw socket (${messageOf(errors[0])}); set icmp to false`;
  }

  /** Gives what sends pings for an attempt, and hears their answers until it ends. */
  const sender = (current: RunningProbe, address: string): SendPing => {
    const tags: number[] = [];
    current.holds(() => tags.forEach((tag) => waiting.delete(tag)));
    return (hear, ttl) => {
      const family = familyOf(address);
      const socket = sockets.get(family);
      if (!socket) throw new Error(`ICMP over ${familyName(family)} is unavailable in this agent`);
      // A new identifier is a new flow to conntrack.
      let tag = randomInt(2 ** 32);
      while (waiting.has(tag)) tag = randomInt(2 ** 32);
      waiting.set(tag, { address, hear });
      tags.push(tag);
      socket.send(encodePing(family, tag, payload), address, ttl);
    };
  };

  return {
    supports: (family) => sockets.has(family),
    ping: (address, timeoutMs) =>
      attempt((current) => {
        current.after(timeoutMs, () => current.fail(failure('timeout', `no reply to the ping within ${timeoutMs} ms`)));
        const send = sender(current, address);
        send(({ kind, source }) => {
          if (kind === 'reply') return current.succeed();
          const words = kind === 'unreachable' ? 'destination unreachable' : 'hop limit exceeded (a routing loop)';
          current.fail(failure('unreachable', `${words}, says ${source}`));
        });
      }),
    trace: (address, timeoutMs) => trace(address, timeoutMs, (current) => sender(current, address)),
    close() {
      for (const socket of sockets.values()) socket.close();
      sockets.clear();
    },
  };
}
