import { afterAll, beforeAll, beforeEach } from 'vitest';
import { applyManifest, startLab, stopLab } from './lab.ts';

/** Gives the file a routed lab of its own, with the plain manifest applied. */
export function withLab(settings = undefined) {
  beforeAll(async () => {
    await startLab();
    await applyManifest(settings);
  });
  afterAll(stopLab);
}

const undoings = [];

/** For a test that leaves the lab changed. These run before the file's next test, last first, and not if there is none. */
export const undoLater = (undo) => void undoings.push(undo);

beforeEach(async () => {
  while (undoings.length > 0) await undoings.pop()();
});
