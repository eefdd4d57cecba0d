import { randomInt } from 'node:crypto';
import type { Socket } from 'node:net';
import { BULK_BYTES } from '../model/check.ts';
import type { Stream } from '../net/echo-message.ts';

export const STREAM_LIMITS = {
  /** Open at once. A peer holds six idle connections, and more while it looks into a failure. */
  idle: { inAll: 256, perSource: 24 },
  bulk: { inAll: 8, perSource: 2 },
  /** For all sources together, which bounds the bytes that strangers can make an agent send. */
  bulkPerMinute: 120,
  longestIdleSeconds: 660,
  /** A stream's life, beyond the time that it is idle. */
  lifeMs: 20_000,
} as const;

/** The connections that stay open after their echo. They have limits of their own, and never crowd out an echo. */
export class Streams {
  /** Tells a prober whether this is still the process that it was connected to. */
  readonly responderId = randomInt(1, 2 ** 32);
  private readonly open = new Map<Socket, { source: string; kind: Stream['kind'] }>();
  private minute = { endsAt: 0, transfers: 0 };

  /** False if there is no room. Otherwise it takes the socket over, and closes it in the end. */
  serve(socket: Socket, source: string, stream: Stream): boolean {
    if (!this.admit(source, stream)) return false;
    const isBulk = stream.kind === 'bulk';
    const bytes = isBulk ? BULK_BYTES : 1;
    const drop = (): void => void socket.destroy();
    const timer = setTimeout(drop, STREAM_LIMITS.lifeMs + (isBulk ? 0 : stream.seconds * 1000));
    this.open.set(socket, { source, kind: stream.kind });
    let received = 0;
    socket.on('data', ({ length }: Buffer) => {
      received += length;
      if (received > bytes) drop();
      // The prober closes when it has all, so the stream keeps its place until then.
      else if (received === bytes) socket.write(Buffer.alloc(bytes));
    });
    socket.on('close', () => {
      clearTimeout(timer);
      this.open.delete(socket);
    });
    return true;
  }

  dropAll(): void {
    for (const socket of this.open.keys()) socket.destroy();
  }

  private admit(source: string, stream: Stream): boolean {
    const { inAll, perSource } = STREAM_LIMITS[stream.kind];
    const alike = [...this.open.values()].filter(({ kind }) => kind === stream.kind);
    if (alike.length >= inAll || alike.filter((other) => other.source === source).length >= perSource) return false;
    if (stream.kind === 'idle') return stream.seconds <= STREAM_LIMITS.longestIdleSeconds;
    const now = performance.now();
    if (now >= this.minute.endsAt) this.minute = { endsAt: now + 60_000, transfers: 0 };
    return ++this.minute.transfers <= STREAM_LIMITS.bulkPerMinute;
  }
}
