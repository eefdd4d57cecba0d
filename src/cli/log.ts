import type { Writable } from 'node:stream';
import type { Log } from '../model/log.ts';

/** JSON escapes the C0 controls; a terminal also acts on these. */
const STILL_UNSAFE = /[\u007f-\u009f\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
/** Lines wait in memory while the reader is stuck. */
const MOST_WAITING_BYTES = 1 << 20;

export const jsonLog = (stream: Writable): Log => {
  let dropped = 0;
  const write: Log = (level, event, fields) => {
    const line = JSON.stringify({ time: new Date().toISOString(), level, event, ...fields });
    stream.write(`${line.replace(STILL_UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`);
  };
  // A log that nobody reads any more must not end the agent.
  stream.on('error', () => {});
  stream.on('drain', () => {
    if (dropped > 0) write('warn', 'log_lines_dropped', { lines: dropped });
    dropped = 0;
  });
  return (level, event, fields) => {
    if (stream.writableLength > MOST_WAITING_BYTES) dropped++;
    else write(level, event, fields);
  };
};
