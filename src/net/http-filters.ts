// Two things that a healthy server may send, and on which undici ends a request. They are taken out before it reads.
import type { Socket } from 'node:net';
import { Duplex, Transform } from 'node:stream';

const FRAME_HEAD_BYTES = 9;
const MOST_FRAME_BYTES = 16_384;
const GOAWAY = 7;

/** Drops the interim responses, among which may be a `100 Continue` that nobody asked for. */
export function skipContinue(socket: Socket): Socket {
  return socket.on('readable', function skip() {
    const bytes = socket.read() as Buffer | null;
    if (!bytes) return;
    const interim = /^(HTTP\/1\.[01] 10[023]\b.*?\r\n\r\n)+/s.exec(bytes.toString('latin1', 0, 1024))?.[0] ?? '';
    if (interim.length === bytes.length) return;
    socket.off('readable', skip).unshift(bytes.subarray(interim.length));
  });
}

/** It reports no error, and its last stream shows that the server will still answer our one request. */
const isGracefulGoAway = (frame: Buffer): boolean =>
  frame[3] === GOAWAY && frame.length >= 17 && frame.readUInt32BE(9) > 0 && frame.readUInt32BE(13) === 0;

/** For HTTP/2. A server that drains, or keeps no connection alive, sends a GOAWAY before its response. */
export function withoutGracefulGoAway(socket: Socket): Socket {
  let unread = Buffer.alloc(0);
  const frames = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= FRAME_HEAD_BYTES) {
        const length = unread.readUIntBE(0, 3);
        // What is too long for a frame is passed on, for the parser to refuse.
        const end = length > MOST_FRAME_BYTES ? unread.length : FRAME_HEAD_BYTES + length;
        if (end > unread.length) break;
        const frame = unread.subarray(0, end);
        if (!isGracefulGoAway(frame)) this.push(frame);
        unread = unread.subarray(end);
      }
      done();
    },
  });
  const stream = Duplex.from({ readable: socket.pipe(frames), writable: socket });
  // undici picks the version by `alpnProtocol`.
  return Object.assign(stream, { alpnProtocol: 'h2', ref: () => socket.ref(), unref: () => socket.unref() }) as never;
}
