import { defineConfig } from 'vitest/config';

const project = (name, test) => ({ test: { name, testTimeout: 60_000, hookTimeout: 60_000, ...test } });
// A machine holds one lab, and the first run installs it.
const inTheLab = {
  fileParallelism: false,
  testTimeout: 500_000,
  hookTimeout: 1_200_000,
  setupFiles: ['test/cluster/on-failure.ts'],
};
const TIMELINES = 'test/golden/timelines.test.ts';
const NOT_UNIT = ['test/cluster/**', 'test/**/*.tools.test.ts', TIMELINES];
/** These open sockets, start processes, wait on real time, or run many cases. */
const SLOW = [
  'test/{cli,discovery,net,notify,probes,process,recording,server,simulation,trace}/**',
  'test/agent/asking.test.ts',
  'test/**/*.property.test.ts',
];

export default defineConfig({
  test: {
    projects: [
      // Needs Node alone, and no privilege.
      project('unit', { include: ['test/**/*.test.ts'], exclude: NOT_UNIT }),
      // The pure part of `unit`. Its files share their modules, since loading those would take most of the time.
      project('fast', { include: ['test/**/*.test.ts'], exclude: [...NOT_UNIT, ...SLOW], isolate: false }),
      // Every kind of simulated fault, which takes minutes.
      project('timelines', { include: [TIMELINES] }),
      // Needs helm, promtool, Chromium or root.
      project('tools', { include: ['test/**/*.tools.test.ts'] }),
      project('cluster', { include: ['test/cluster/*.test.ts'], ...inTheLab }),
      project('matrix', {
        include: ['test/cluster/*.long.ts', 'test/cluster/eks.test.ts'],
        env: { LAB_COMMANDS: '1' },
        ...inTheLab,
      }),
    ],
  },
});
