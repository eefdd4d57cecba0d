import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import type { RequestHead, ResponseReader } from './http-message.ts';

/** Sends one request over a socket that is connected, and for HTTPS verified. */
export function sendHttp1(
  socket: Socket,
  head: RequestHead,
  reader: ResponseReader,
  onError: (error: Error) => void,
): void {
  let response: IncomingMessage | undefined;
  const onResponse = (answer: IncomingMessage): void => {
    response = answer.on('error', onError);
    reader.start(answer.statusCode ?? 0, answer.headers['content-length']);
    answer.on('data', (chunk: Buffer) => reader.add(chunk)).on('end', () => reader.end());
  };
  request({ ...head, createConnection: () => socket }, onResponse)
    .on('error', (error) => {
      // What follows a whole response does not spoil it.
      if (!response?.complete) onError(error);
    })
    .end();
}

/** Whether the parser stumbled on the SETTINGS or GOAWAY frame with which an HTTP/2 server opens. */
export function metHttp2(error: Error): boolean {
  const bytes =
    'rawPacket' in error && Buffer.isBuffer(error.rawPacket) ? error.rawPacket.toString('latin1', 0, 4) : '';
  return bytes.startsWith('\0\0') && ['\x04', '\x07'].includes(bytes.charAt(3));
}
