import * as v from 'valibot';
import { MalformedError } from './errors.ts';

/** etcd refuses objects over 1.5 MiB, and JSON is larger than what it stores. */
export const MAX_EVENT_BYTES = 4 * 1024 * 1024;
const NEWLINE = 0x0a;

const EventSchema = v.object({ type: v.string(), object: v.looseObject({}) });
export type WatchEvent = v.InferOutput<typeof EventSchema>;

export interface WatchStream {
  /** Both throw `MalformedError`, after which the stream is of no use. */
  push(chunk: Buffer): void;
  end(): void;
}

function parseEvent(line: string): WatchEvent {
  try {
    return v.parse(EventSchema, JSON.parse(line));
  } catch {
    throw new MalformedError('a watch event is malformed');
  }
}

/** Cuts a watch's body into its events, one JSON object a line, wherever the chunks happen to end. */
export function watchStream(onEvent: (event: WatchEvent) => void, maxBytes = MAX_EVENT_BYTES): WatchStream {
  let parts: Buffer[] = [];
  let size = 0;

  function hold(part: Buffer): void {
    size += part.length;
    if (size > maxBytes) throw new MalformedError(`a watch event is larger than ${maxBytes} bytes`);
    if (part.length > 0) parts.push(part);
  }

  function flush(): void {
    const line = Buffer.concat(parts, size).toString('utf8');
    parts = [];
    size = 0;
    if (line.trim() !== '') onEvent(parseEvent(line));
  }

  return {
    push(chunk) {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        hold(chunk.subarray(start, end));
        flush();
        start = end + 1;
      }
      hold(chunk.subarray(start));
    },
    end: flush,
  };
}
