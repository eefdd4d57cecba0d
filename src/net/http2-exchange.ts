import type { Socket } from 'node:net';
import { codeOf } from '../util/errors.ts';
import type { Attempt } from './attempt.ts';
import { failure, failureOf, isSystemError } from './failure.ts';
import { closedEarly, type RequestHead, type ResponseReader } from './http-message.ts';

/** HTTP/2 forbids these, which the settings allow for HTTP/1.1. */
const CONNECTION_HEADERS = ['proxy-connection', 'te'];

/** Sends one request over a socket that is connected, and for HTTPS verified. */
export async function sendHttp2(
  current: Attempt,
  socket: Socket,
  scheme: 'http' | 'https',
  { method, path, headers: { host, ...headers } }: RequestHead,
  reader: ResponseReader,
): Promise<void> {
  // Loaded on demand: only custom checks need it.
  const { connect } = await import('node:http2');
  if (current.ended) return;
  const onError = (error: Error): void => {
    const code = codeOf(error) ?? '';
    if (isSystemError(code)) current.fail(failureOf(error));
    else if (code === 'ERR_HTTP2_ERROR') current.fail(failure('malformed', 'the answer is not valid HTTP/2'));
    else current.fail(failure('reset', `connected, but the HTTP/2 request was ended (${code})`));
  };
  // The origin is never dialled.
  const session = connect(`${scheme}://probe.invalid`, { createConnection: () => socket }).on('error', onError);
  current.holds(() => {
    session.destroy();
    socket.destroy();
  });
  const allowed = Object.entries(headers).filter(([name]) => !CONNECTION_HEADERS.includes(name));
  const stream = session.request(
    { ':method': method, ':path': path, ':authority': host, ...Object.fromEntries(allowed) },
    { endStream: true },
  );
  stream
    .on('error', onError)
    .on('response', (answer) => reader.start(answer[':status'] ?? 0, answer['content-length']))
    .on('data', (chunk: Buffer) => reader.add(chunk))
    .on('end', () => {
      // A stream that is cut off ends too.
      if (reader.response.status > 0 && !stream.rstCode) reader.end();
    })
    .on('close', () => current.fail(closedEarly()));
}
