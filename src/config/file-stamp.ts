import { statSync } from 'node:fs';
import { unlessThrown } from '../util/errors.ts';

/** Files are polled, because a watch is lost when an editor or the kubelet replaces the file. */
export const POLL_MS = 1000;

/** Changes when the file does. It follows links, so it also changes when the kubelet swaps a ConfigMap's. */
export function stampOf(path: string): string {
  const stats = unlessThrown(() => statSync(path));
  return stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : 'unreadable';
}
