import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { HistoryExchange } from '../agent/history-exchange.ts';
import { settingsHelp } from '../config/help.ts';
import { LiveSettings } from '../config/live-settings.ts';
import { familyOf } from '../model/address.ts';
import { VERSION } from '../util/version.ts';
import { startEchoResponder } from '../server/echo-responder.ts';
import { startHttpServer } from '../server/http-server.ts';
import { apiServerOfPod, assemble } from './assemble.ts';
import { jsonLog } from './log.ts';
import { startWriters } from './notify.ts';

/** Every peer probes once an interval, and so hears the goodbye. The cap keeps it within the pod's grace period. */
const FAREWELL = { intervals: 1.25, mostMs: 15_000 };

const help = (): string => `Usage: pathprobe run [flags]

Runs the agent. In a cluster it needs no flags; elsewhere it needs --inventory FILE and --node-name.

${settingsHelp()}`;

/** For kubectl port-forward, and curl on the node. */
function withLoopback(addresses: string[]): string[] {
  if (addresses.some((address) => address.startsWith('127.') || address === '::1')) return addresses;
  return [...addresses, '127.0.0.1', ...(addresses.some((address) => familyOf(address) === 'ipv6') ? ['::1'] : [])];
}

export async function runCommand(args: string[]): Promise<number> {
  if (args.includes('--help') || args.includes('-h')) {
    process.stdout.write(help());
    return 0;
  }
  const log = jsonLog(process.stdout);
  const live = new LiveSettings(args, process.env, log);
  const { settings } = live;
  const terminated = once(process, 'SIGTERM').then(() => 'SIGTERM');
  const interrupted = once(process, 'SIGINT').then(() => 'SIGINT');

  const notices = (): string[] => [...live.notices(), ...writers.flatMap(({ problem }) => problem ?? [])];
  const { agent, api, source, token, self, onProbed } = assemble(settings, log, true, notices);
  const writers = settings.inventory === undefined ? startWriters(agent, apiServerOfPod()) : [];
  const history = new HistoryExchange(agent);
  live.onChange = () => {
    source.settingsChanged?.();
    agent.prober.settingsChanged(live.problem);
  };
  const identity = { node: source.current().node, variant: settings.variant };
  const echo = await startEchoResponder({
    addresses: self.addresses,
    port: self.echoPort,
    identity,
    news: (reportRoom) => agent.news(reportRoom),
    onProbed,
  });
  const http = await startHttpServer({ addresses: withLoopback(self.addresses), port: self.httpPort, api, token });
  agent.start();
  history.start();
  const stopWatching = live.watch();
  log('info', 'started', {
    version: VERSION,
    ...identity,
    addresses: self.addresses,
    httpPort: self.httpPort,
    echoPort: self.echoPort,
  });

  const signal = await Promise.race([terminated, interrupted]);
  log('info', 'leaving', { signal });
  stopWatching();
  history.stop();
  for (const writer of writers) writer.stop();
  agent.leave();
  source.stop();
  // A second SIGTERM must not cut the goodbye short; Ctrl-C may.
  process.on('SIGTERM', () => {});
  await Promise.race([sleep(Math.min(settings.interval * FAREWELL.intervals, FAREWELL.mostMs)), interrupted]);
  await Promise.all([echo.close(), http.close()]);
  log('info', 'stopped');
  return 0;
}
