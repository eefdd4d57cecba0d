// Runs all of a layout's cases at once, after giving up root, and prints the handshakes.
import { setTimeout as sleep } from 'node:timers/promises';
import { openCapture } from '../../src/capture/open.ts';
import { readCounters } from '../../src/facts/interfaces.ts';
import { openNetlink } from '../../src/facts/netlink.ts';
import { NetworkWatcher } from '../../src/facts/network-watcher.ts';
import type { Handshake } from '../../src/model/handshake.ts';
import { casesFor, ECHO_PORT, startServers } from './cases.ts';
import { buildNode, type Layout } from './layouts.ts';

const layout = process.argv[2] as Layout;
buildNode(layout);
startServers();
// IPv6 neighbour discovery needs a moment after a link comes up.
await sleep(1500);
const network = new NetworkWatcher('/', openNetlink());
const source = openCapture({
  echoPort: ECHO_PORT,
  placeOf: (name, nameOf) => network.placeOf(name, nameOf),
  readCounters: () => readCounters('/'),
  onError: (error) => console.error(error),
});
if (typeof source === 'string') throw new Error(source);
const handshakes: Handshake[] = [];
source.onHandshake = (handshake) => handshakes.push(handshake);
await sleep(500);
for (const { act, port } of casesFor(layout)) act(port);
process.setuid!(65_532);
// Long enough for a lost SYN's later repeats to be taken for new ones.
await sleep(7000);
process.stdout.write(JSON.stringify(handshakes), () => process.exit());
