import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { HistoryExchange } from '../agent/history-exchange.ts';
import { POLL_MS } from '../config/file-stamp.ts';
import { settingsHelp } from '../config/help.ts';
import { LiveSettings } from '../config/live-settings.ts';
import type { Log } from '../model/log.ts';
import { PATH_NAMES } from '../registry.ts';
import { VERSION } from '../util/version.ts';
import { fastInterval } from '../engine/plan/intervals.ts';
import { onWholeSeconds } from '../util/whole-seconds.ts';
import { assemble, type OtherTraffic } from './assemble.ts';
import { jsonLog } from './log.ts';
import { startWriters } from './notify.ts';
import { OwnServers } from './own-servers.ts';
import { returnSpareMemory } from './spare-memory.ts';

/** Every peer probes once an interval, and so hears the goodbye. The cap keeps it within the pod's grace period. */
const FAREWELL = { intervals: 1.25, mostMs: 15_000 };
/** The last lines of the log get this long to leave. */
const FLUSH_MS = 1000;

const help = (): string => `Usage: pathprobe run [flags]

Runs the agent. In a cluster it needs no flags; elsewhere it needs --inventory FILE and --node-name.

${settingsHelp()}`;

export async function runCommand(args: string[], traffic?: OtherTraffic): Promise<number> {
  if (args.includes('--help') || args.includes('-h')) {
    process.stdout.write(help());
    return 0;
  }
  try {
    await runAgent(args, jsonLog(process.stdout), traffic);
    return 0;
  } finally {
    // A reader that is stuck must not keep the agent alive.
    setTimeout(() => process.exit(), FLUSH_MS);
  }
}

async function runAgent(args: string[], log: Log, traffic: OtherTraffic | undefined): Promise<void> {
  const live = new LiveSettings(args, process.env, PATH_NAMES, log);
  const { settings } = live;
  const terminated = once(process, 'SIGTERM').then(() => 'SIGTERM');
  const interrupted = once(process, 'SIGINT').then(() => 'SIGINT');
  process.on('SIGHUP', () => {
    log('info', 'reloading', { signal: 'SIGHUP' });
    live.reload();
    source.reload?.();
  });

  const noticeSources: { notices(): string[] }[] = [live];
  const assembly = assemble(settings, log, true, () => noticeSources.flatMap((one) => one.notices()), traffic);
  const { agent, source, self } = assembly;
  const writers = assembly.client ? startWriters(agent, assembly.client) : [];
  const history = new HistoryExchange(agent);
  live.onChange = () => {
    source.settingsChanged?.();
    assembly.capture?.settingsChanged();
    agent.prober.settingsChanged(live.problem, live.refused);
  };
  agent.prober.settingsChanged(live.problem, live.refused);
  const servers = await OwnServers.start(assembly, log);
  noticeSources.push(servers, { notices: () => writers.flatMap(({ problem }) => problem ?? []) });
  agent.start();
  history.start();
  const stopPolling = onWholeSeconds(POLL_MS, () => {
    live.poll();
    servers.follow();
  });
  const stopReturningMemory = returnSpareMemory();
  log('info', 'started', { version: VERSION, node: source.current().node, variant: settings.variant, ...self() });

  const signal = await Promise.race([terminated, interrupted]);
  log('info', 'leaving', { signal });
  stopPolling();
  stopReturningMemory();
  history.stop();
  for (const writer of writers) writer.stop();
  agent.leave();
  source.stop();
  // A second SIGTERM must not cut the goodbye short; Ctrl-C may.
  process.on('SIGTERM', () => {});
  await Promise.race([sleep(Math.min(fastInterval(settings) * FAREWELL.intervals, FAREWELL.mostMs)), interrupted]);
  await servers.close();
  log('info', 'stopped');
}
