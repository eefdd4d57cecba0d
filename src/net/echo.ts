import type { Endpoint } from '../model/address.ts';
import type { EchoProbe, Failure, FailureDetails, Identity, Outcome } from '../model/check.ts';
import { plain } from '../util/text.ts';
import { attempt, type RunningProbe } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import {
  decodeReply,
  encodeRequest,
  messageLength,
  newNonce,
  REPORT_REQUEST_BYTES,
  REQUEST_BYTES,
  shortRequestBytes,
  type EchoReply,
} from './echo-message.ts';
import { failure } from './failure.ts';
import { echoPass } from './signature.ts';
import { exchangeTcp } from './tcp.ts';
import { connectUdp, onSent, openUdp } from './udp.ts';

export const NOT_AN_ECHO = 'the answer is not a pathprobe echo';

type Echo = Omit<EchoProbe, 'kind'>;

function paddedBytes({ askForReport, isShort, expect }: Echo): number {
  if (askForReport) return REPORT_REQUEST_BYTES;
  return isShort ? shortRequestBytes(expect.node) : REQUEST_BYTES;
}

function requestFor(nonce: number, echo: Echo, context: ProbeContext, size?: number): Buffer {
  const { askForReport, expect } = echo;
  const pass = echoPass(context.key?.(), expect);
  if (size !== undefined) return encodeRequest({ nonce, size, sameSize: true, pass });
  return encodeRequest({ nonce, size: paddedBytes(echo), sameSize: false, askForReport, pass });
}

export function judge(current: RunningProbe, { node, variant, payload }: EchoReply, expect: Identity): void {
  if (node === expect.node && variant === expect.variant) current.succeed({ echo: payload });
  else current.fail(failure('wrong_peer', `answered by the ${variant} agent of ${plain(node, 100)}`));
}

/** With `size`, the request and its reply both carry that many bytes. */
export function probeEchoTcp(peer: Endpoint, echo: Echo, context: ProbeContext, size?: number): Promise<Outcome> {
  return attempt((current) => {
    const nonce = newNonce();
    const request = requestFor(nonce, echo, context, size);
    exchangeTcp(current, peer, context, request, (bytes) => {
      const length = messageLength(bytes, 'reply');
      if (length === 'incomplete') return 0;
      const reply = length === 'garbage' ? undefined : decodeReply(bytes.subarray(0, length));
      if (reply?.nonce === nonce) judge(current, reply, echo.expect);
      else current.fail(failure('malformed', reply ? 'the answer is to another request' : NOT_AN_ECHO));
      return bytes.length;
    });
  });
}

export async function probeEchoUdp(peer: Endpoint, echo: Echo, context: ProbeContext): Promise<Outcome> {
  const { sourcePort } = echo;
  let portRefused: Failure | undefined;
  const outcome = await attempt((current) => {
    const nonce = newNonce();
    let details: FailureDetails | undefined;
    current.failAfter(context.replyTimeout, context.patienceMs, () =>
      failure('timeout', `no reply within ${context.replyTimeout} ms`, details),
    );
    const socket = openUdp(current, peer.address, (packet) => {
      const reply = decodeReply(packet);
      if (!reply) return current.fail(failure('malformed', NOT_AN_ECHO));
      // A late reply to an earlier probe that had this port.
      if (reply.nonce === nonce) judge(current, reply, echo.expect);
    });
    const send = (): void => {
      details = { sourcePort: socket.address().port };
      socket.send(requestFor(nonce, echo, context), onSent(current));
    };
    socket.on('error', (error: NodeJS.ErrnoException) => {
      if (sourcePort !== undefined && error.syscall === 'bind')
        portRefused = failure('other', `source port ${sourcePort} is not free`);
      current.error(error);
    });
    if (sourcePort === undefined) connectUdp(current, socket, peer, send);
    else socket.bind(sourcePort, () => current.guard(() => connectUdp(current, socket, peer, send)));
  });
  // One port that is taken is neither a shortage in the agent nor a fault of the network.
  return portRefused ?? outcome;
}
