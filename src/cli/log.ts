import type { Log } from '../model/log.ts';

/** JSON escapes the C0 controls; a terminal also acts on these. */
const STILL_UNSAFE = /[\u007f-\u009f\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

export const jsonLog = (stream: NodeJS.WritableStream): Log => {
  // A log that nobody reads any more must not end the agent.
  stream.on('error', () => {});
  return (level, event, fields) => {
    const line = JSON.stringify({ time: new Date().toISOString(), level, event, ...fields });
    stream.write(`${line.replace(STILL_UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`);
  };
};
