import { afterAll, beforeAll, expect, test } from 'vitest';
import { helmTest } from './gates.ts';
import { installChart, kubectl, startLab, stopLab } from './lab.ts';
import { healthy, replay } from './replay.ts';
import { OVERLAY_BLOCKED } from './scenarios.ts';

// A VXLAN overlay and the nftables proxy, installed with Helm.

beforeAll(async () => {
  await startLab({ LAB_OVERLAY: 'vxlan', LAB_PROXY: 'nftables' });
  await installChart('--set', 'test.wait=20s');
});
afterAll(stopLab);

test('helm test passes', async () => {
  await healthy();
  expect(await helmTest()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^OK /m) });
});

test('a blocked overlay port is named, and helm test fails', () =>
  replay(OVERLAY_BLOCKED, async () => {
    expect((await helmTest()).code).toBe(1);
    expect(await kubectl('-n', 'pathprobe', 'logs', 'pathprobe-test')).toContain('pod_routing_broken');
  }));
