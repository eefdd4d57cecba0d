import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { unlessThrown } from '../util/errors.ts';

const chunk = Buffer.allocUnsafeSlow(16_384);

/** Streams a file, since a route table can run to a megabyte. False when it could not be read to its end. */
export function eachLine(path: string, take: (line: string) => void): boolean {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    let rest = '';
    for (let size = readSync(fd, chunk); size > 0; size = readSync(fd, chunk)) {
      const lines = (rest + chunk.toString('latin1', 0, size)).split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines) take(line);
    }
    if (rest !== '') take(rest);
    return true;
  } catch {
    return false;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** A file that holds one decimal or 0x number. */
export function readNumber(path: string): number | undefined {
  let value: number | undefined;
  const whole = eachLine(path, (line) => {
    if (/^(\d{1,15}|0x[\da-f]{1,12})$/.test(line.trim())) value ??= Number(line);
  });
  return whole ? value : undefined;
}

/** A file of a few words, with one space between them. It takes a single read, since hundreds are polled. */
export function readWords(path: string): string | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    return chunk
      .toString('latin1', 0, readSync(fd, chunk, 0, 200, null))
      .trim()
      .replace(/\s+/g, ' ');
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export const namesIn = (directory: string): string[] | undefined => unlessThrown(() => readdirSync(directory));

export const fields = (line: string): string[] => line.trim().split(/\s+/);
