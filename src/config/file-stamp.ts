import { statSync } from 'node:fs';

/** Files are polled, because a watch is lost when an editor or the kubelet replaces the file. */
export const POLL_MS = 1000;

/** Changes when the file does. It follows links, so it also changes when the kubelet swaps a ConfigMap's. */
export function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return 'unreadable';
  }
}
