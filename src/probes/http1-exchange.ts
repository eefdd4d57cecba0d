import type { Socket } from 'node:net';
import Client from 'undici/lib/dispatcher/client.js';
import type { RequestHead, ResponseReader } from './http-message.ts';

/** Sends one request over a socket that is connected, and for HTTPS verified. */
export function sendHttp1(
  socket: Socket,
  head: RequestHead,
  reader: ResponseReader,
  onError: (error: Error) => void,
): void {
  // The origin is never dialled. The socket may be TLS already, which undici need not know.
  const client = new Client('http://probe.invalid', {
    headersTimeout: 0,
    bodyTimeout: 0,
    // undici loses a socket that it is handed synchronously. It asks again after a close, and must not get to retry.
    connect: (_options, callback) =>
      queueMicrotask(() => {
        if (socket.destroyed) callback(Object.assign(new Error('connection closed'), { code: 'ECONNRESET' }), null);
        else callback(null, socket);
      }),
  });
  client.dispatch(
    { ...head, reset: true },
    {
      // Its presence tells undici which kind of handler this is.
      onRequestStart: () => undefined,
      onResponseStart: (_controller, status, headers) => {
        if (status >= 200) reader.start(status, headers['content-length']);
      },
      onResponseData: (_controller, chunk) => reader.add(chunk),
      onResponseEnd: () => reader.end(),
      onResponseError: (_controller, error) => onError(error),
    },
  );
}

/** Whether the parser stumbled on the SETTINGS or GOAWAY frame with which an HTTP/2 server opens. */
export function metHttp2(error: Error): boolean {
  const bytes = 'data' in error && typeof error.data === 'string' ? error.data : '';
  return bytes.startsWith('\0\0') && ['\x04', '\x07'].includes(bytes.charAt(3));
}
