import { type Endpoint, familyOf } from '../model/address.ts';
import type { Failure, Identity, Outcome } from '../model/check.ts';
import { attempt } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import { decodeReply, encodeRequest, MAX_MESSAGE_BYTES, newNonce, REQUEST_BYTES } from './echo-message.ts';
import { probeEchoUdp } from './echo.ts';
import { failure } from './failure.ts';
import { SizeSearch } from './mtu-search.ts';
import { connectUdp, openUdp } from './udp.ts';

const USUAL_MTU = 1500;
const SEARCH_MS = 2000;
/** A round lasts two round trips, within these bounds. Answers that come later still count. */
const ROUND_MS = { least: 60, most: 330 };

const headerBytes = (address: string): number => (familyOf(address) === 'ipv4' ? 28 : 48);

/** Sizes here are those of whole IP packets. */
export async function probeMtu(peer: Endpoint, expect: Identity, context: ProbeContext): Promise<Outcome> {
  const headers = headerBytes(peer.address);
  const full = Math.max(
    REQUEST_BYTES + headers,
    Math.min(context.mtuFor(peer.address) ?? USUAL_MTU, MAX_MESSAGE_BYTES),
  );
  const first = await probeEchoUdp(peer, { expect }, context, full - headers);
  // A firewall can also refuse or block by size, so only an answer rules the size out.
  if (first.ok || first.discard || first.reason === 'wrong_peer' || first.reason === 'malformed') return first;
  return explain(peer, full, first);
}

function explain(peer: Endpoint, full: number, first: Failure): Promise<Outcome> {
  return attempt((current) => {
    const headers = headerBytes(peer.address);
    const search = new SizeSearch(REQUEST_BYTES + headers, full);
    const nonce = newNonce();
    const startedAt = performance.now();
    let roundMs = ROUND_MS.most;

    const nextRound = (): void => {
      const sizes = search.next();
      if (sizes.length === 0 || performance.now() - startedAt > SEARCH_MS) {
        const message = `packets of ${full} bytes are lost; the largest that passes is ${search.largest}`;
        return current.fail(search.convicted ? failure('too_big', message, { largestPacket: search.largest }) : first);
      }
      current.after(roundMs, nextRound);
      for (const size of sizes) socket.send(encodeRequest({ nonce, size: size - headers, sameSize: true }));
    };

    const socket = openUdp(current, peer.address, (packet) => {
      const reply = decodeReply(packet);
      if (reply?.nonce !== nonce) return;
      const size = reply.size + headers;
      if (size >= full) {
        // The packet that sets off a working path-MTU discovery is lost, once.
        return current.fail({
          ...failure('timeout', `a packet of ${full} bytes was lost, but a repeat passed`),
          discard: 'path_mtu',
        });
      }
      if (search.largest === 0) {
        roundMs = Math.max(ROUND_MS.least, Math.min(ROUND_MS.most, 2 * (performance.now() - startedAt)));
        current.after(roundMs, nextRound);
      }
      search.passed(size);
    });

    let connected = false;
    // Once packets flow, an ICMP error is just one more of them lost.
    socket.on('error', (error) => connected || current.error(error));
    current.after(roundMs, () => current.fail(first));
    connectUdp(current, socket, peer, () => {
      connected = true;
      nextRound();
    });
  });
}
