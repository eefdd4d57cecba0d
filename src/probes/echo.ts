import type { Endpoint } from '../model/address.ts';
import type { Identity, Outcome } from '../model/check.ts';
import { plain } from '../util/text.ts';
import { attempt, type Attempt } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import { decodeReply, type EchoReply, encodeRequest, messageLength, newNonce, REQUEST_BYTES } from './echo-message.ts';
import { failure } from './failure.ts';
import { exchangeTcp } from './tcp.ts';
import { connectUdp, onSent, openUdp } from './udp.ts';

const NOT_AN_ECHO = 'the answer is not a pathprobe echo';

function judge(current: Attempt, { node, variant, news }: EchoReply, expect: Identity): void {
  if (node === expect.node && variant === expect.variant) current.succeed({ echo: news });
  else current.fail(failure('wrong_peer', `answered by the ${variant} agent of ${plain(node, 100)}`));
}

export function probeEchoTcp(peer: Endpoint, expect: Identity, context: ProbeContext): Promise<Outcome> {
  return attempt((current) => {
    const nonce = newNonce();
    exchangeTcp(current, peer, context, encodeRequest({ nonce, size: REQUEST_BYTES, sameSize: false }), (bytes) => {
      const length = messageLength(bytes, 'reply');
      if (length === 'incomplete') return 0;
      const reply = length === 'garbage' ? undefined : decodeReply(bytes.subarray(0, length));
      if (reply?.nonce === nonce) judge(current, reply, expect);
      else current.fail(failure('malformed', reply ? 'the answer is to another request' : NOT_AN_ECHO));
      return bytes.length;
    });
  });
}

/** With `size`, the request and its reply both carry that many bytes. */
export function probeEchoUdp(peer: Endpoint, expect: Identity, context: ProbeContext, size?: number): Promise<Outcome> {
  return attempt((current) => {
    const nonce = newNonce();
    current.after(context.replyTimeout, () =>
      current.fail(failure('timeout', `no reply within ${context.replyTimeout} ms`)),
    );
    const socket = openUdp(current, peer.address, (packet) => {
      const reply = decodeReply(packet);
      if (!reply) return current.fail(failure('malformed', NOT_AN_ECHO));
      // A late reply to an earlier probe that had this port.
      if (reply.nonce !== nonce) return;
      if (size !== undefined && reply.size !== size)
        current.fail(failure('malformed', 'the answer is not of the size asked for'));
      else judge(current, reply, expect);
    });
    socket.on('error', current.error);
    connectUdp(current, socket, peer, () => {
      socket.send(encodeRequest({ nonce, size: size ?? REQUEST_BYTES, sameSize: size !== undefined }), onSent(current));
    });
  });
}
