import { afterAll, beforeAll } from 'vitest';
import { applyManifest, startLab, stopLab } from './lab.ts';

/** Gives the enclosing suite a lab of its own, with the plain manifest applied. */
export function withLab(env = {}) {
  beforeAll(async () => {
    await startLab(env);
    await applyManifest();
  });
  afterAll(stopLab);
}
