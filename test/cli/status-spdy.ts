// Just enough of the kubelet's end of a port-forward, which speaks SPDY/3.1, for the real kubectl.
import { connect } from 'node:net';
import { constants, deflateRawSync } from 'node:zlib';

const CONTROL = 0x8003_0000;
const [SYN_STREAM, SYN_REPLY, FIN] = [CONTROL + 1, CONTROL + 2, 1];

function word(value: number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const frame = (head: number, body = Buffer.alloc(0), flags = 0) =>
  Buffer.concat([word(head), word(flags * 2 ** 24 + body.length), body]);

/** Serves one forwarded connection. kubectl opens stream 1 for errors, and then stream 3 for the data. */
export function servePortForward(request, socket, agentPort: number) {
  socket.on('error', () => {});
  // kubectl tries a WebSocket first.
  if (request.headers.upgrade !== 'SPDY/3.1')
    return socket.end('HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n');
  socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n');
  socket.write('X-Stream-Protocol-Version: portforward.k8s.io\r\n\r\n');

  const agent = connect(agentPort, '127.0.0.1')
    .on('data', (data) => socket.write(frame(3, data)))
    .on('end', () => socket.write(Buffer.concat([frame(3, undefined, FIN), frame(1, undefined, FIN)])))
    .on('error', () => socket.destroy());
  socket.on('end', () => socket.destroy()).on('close', () => agent.destroy());

  function reply(stream: number) {
    // All header blocks are parts of one zlib stream. These hold no headers.
    const zlibStart = Buffer.from(stream === 1 ? [0x78, 0x9c] : []);
    const headers = deflateRawSync(word(0), { finishFlush: constants.Z_SYNC_FLUSH });
    socket.write(frame(SYN_REPLY, Buffer.concat([word(stream), zlibStart, headers])));
  }

  let pending = Buffer.alloc(0);
  socket.on('data', (data) => {
    pending = Buffer.concat([pending, data]);
    while (pending.length >= 8 && pending.length >= 8 + pending.readUIntBE(5, 3)) {
      const [head, body] = [pending.readUInt32BE(0), pending.subarray(8, 8 + pending.readUIntBE(5, 3))];
      pending = pending.subarray(8 + body.length);
      if (head === SYN_STREAM) reply(body.readUInt32BE(0));
      else if (head === 3) agent.write(body);
    }
  });
}
