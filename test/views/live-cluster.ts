import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildWorld } from '../../src/demo/world.ts';
import { until } from '../process/support/expectations.ts';
import { copyBundle, Program } from '../process/support/program.ts';
import { deadlines } from '../process/support/world.ts';
import { ask, freePort } from '../server/http-support.ts';

/** The demo's six real agents and its stand-ins, all on 127.0.0.1, with the faults in the caller's hands. */
export async function liveCluster(keep) {
  const folder = mkdtempSync(join(tmpdir(), 'pathprobe-pages-'));
  keep(() => rmSync(folder, { recursive: true, force: true }));
  const bundle = copyBundle(folder);
  const port = await freePort();
  const world = await buildWorld(port, keep);
  for (const agent of world.agents) {
    const { node, variant, httpPort, echoPort, hairpinPort } = agent;
    const program = new Program(bundle, [
      'run',
      `--inventory=${world.inventoryOf(agent)}`,
      `--node-name=${node}`,
      `--variant=${variant}`,
      `--http-port=${httpPort}`,
      `--echo-port=${echoPort}`,
      `--hairpin-port=${hairpinPort}`,
      ...['--hairpin=on', '--icmp=off', '--resolv-conf=/dev/null', ...deadlines('10s')],
    ]);
    keep(() => program.kill());
  }
  for (const { httpPort } of world.agents) await until(() => ask(httpPort, '/readyz'));
  world.introduce();
  return { port, stage: (story) => world.faults.find((fault) => story.test(fault.story)).stage() };
}
