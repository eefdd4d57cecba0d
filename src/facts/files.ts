import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { unlessThrown } from '../util/errors.ts';

const chunk = Buffer.allocUnsafeSlow(16_384);

/** Undefined if it cannot be opened or read. */
function withFile<T>(path: string, read: (fd: number) => T): T | undefined {
  const fd = unlessThrown(() => openSync(path, 'r'));
  if (fd === undefined) return undefined;
  const result = unlessThrown(() => read(fd));
  closeSync(fd);
  return result;
}

function* chunksOf(fd: number): Generator<string[]> {
  let rest = '';
  for (let size = readSync(fd, chunk); size > 0; size = readSync(fd, chunk)) {
    const lines = (rest + chunk.toString('latin1', 0, size)).split('\n');
    rest = lines.pop() ?? '';
    yield lines;
  }
  if (rest !== '') yield [rest];
}

/** Streams a file, since a route table can run to a megabyte. False when it could not be read to its end. */
export function eachLine(path: string, take: (line: string) => void): boolean {
  const isWhole = withFile(path, (fd) => {
    for (const lines of chunksOf(fd)) for (const line of lines) take(line);
    return true;
  });
  return isWhole ?? false;
}

/** For a reader that pauses on the way. It ends early where the file cannot be read. */
export function* linesInChunks(path: string): Generator<string[]> {
  const fd = unlessThrown(() => openSync(path, 'r'));
  if (fd === undefined) return;
  try {
    yield* chunksOf(fd);
  } catch {
    return;
  } finally {
    closeSync(fd);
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
  const text = withFile(path, (fd) => chunk.toString('latin1', 0, readSync(fd, chunk, 0, 200, null)));
  return text?.trim().replace(/\s+/g, ' ');
}

export const namesIn = (directory: string): string[] | undefined => unlessThrown(() => readdirSync(directory));

export const fields = (line: string): string[] => line.trim().split(/\s+/);
