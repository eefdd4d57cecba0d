// A prober and responder in a process of its own, which a test can stop, starve, or put into a namespace.
import { execSync } from 'node:child_process';
import { closeSync, openSync, readdirSync } from 'node:fs';
import type { ProbeTarget } from '../../src/engine/run-probe.ts';
import { openEthtool } from '../../src/facts/limits/ethtool.ts';
import { sizeByNetlink } from '../../src/facts/limits/neighbours.ts';
import { openNetlink } from '../../src/facts/netlink.ts';
import { NetworkWatcher } from '../../src/facts/network-watcher.ts';
import { FactsReader } from '../../src/facts/reader.ts';
import { followDeletedRules } from '../../src/facts/rule-events.ts';
import type { Identity } from '../../src/model/check.ts';
import type { ProbeContext } from '../../src/net/context.ts';
import { openPinger, type Pinger } from '../../src/net/icmp.ts';
import { pathMtu } from '../../src/net/socket-options.ts';
import { startEchoResponder } from '../../src/server/echo-responder.ts';
import { contextWith, runProbe } from './probing.ts';

const reader = new FactsReader();
const watcher = new NetworkWatcher('/', openNetlink(), followDeletedRules());
const hoard: number[] = [];
let pinger: Pinger | undefined;

const commands = {
  probe: (target: ProbeTarget, changes?: Partial<ProbeContext>) =>
    runProbe(target, contextWith({ pinger, mtuFor: pathMtu, ...changes })),
  respond: async (addresses: string[], port: number, identity: Identity) => {
    await startEchoResponder({
      news: () => 0,
      addresses,
      port,
      identity,
      payload: () => ({ leaving: false, note: new Uint8Array() }),
      onProbed: () => undefined,
    });
  },
  networkState: () => (watcher.poll(), watcher.state()),
  facts: (addresses: string[]) => reader.read(addresses),
  driverCounters: (device: string) => ({ names: openEthtool()!.names(device), values: openEthtool()!.values(device) }),
  neighbourTable: (family: 'ipv4' | 'ipv6') => sizeByNetlink(openNetlink()!, family),
  trace: (address: string, timeoutMs: number) => pinger!.trace(address, timeoutMs),
  shell: (script: string) => execSync(`set -e\n${script}`, { encoding: 'utf8' }),
  openPinger: () => {
    const opened = openPinger();
    if (typeof opened === 'string') return opened;
    pinger = opened;
    return { ipv4: opened.supports('ipv4'), ipv6: opened.supports('ipv6') };
  },
  dropPrivileges: () => process.getuid?.() === 0 && process.setuid?.(65532),
  useUpDescriptors: () => {
    try {
      while (hoard.length < 1000) hoard.push(openSync('/dev/null', 'r'));
    } catch {
      // That was the aim.
    }
  },
  freeDescriptors: () => hoard.splice(0).forEach((fd) => closeSync(fd)),
  held: () => ({
    descriptors: readdirSync('/dev/fd').length,
    timers: process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length,
  }),
};

export type Commands = typeof commands;

process.on('message', async ({ id, name, args }: { id: number; name: keyof Commands; args: unknown[] }) => {
  try {
    process.send?.({ id, result: await (commands[name] as (...args: unknown[]) => unknown)(...args) });
  } catch (error) {
    process.send?.({ id, error: String(error) });
  }
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
