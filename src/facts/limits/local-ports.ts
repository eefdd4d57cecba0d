// A connection needs a local port that no other between the same two addresses and to the same port has. So ports run out
// for one destination at a time.
import { endianness } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hostPort } from '../../model/address.ts';
import type { Usage } from '../../model/shortage.ts';
import { addressText } from '../../net/ip.ts';
import { eachLine, linesInChunks, readNumber, readWords } from '../files.ts';
import { USUAL_SHARES } from './shortages.ts';

/**
 * A socket takes about 5 microseconds to list. The pauses let probes through, and the rest after a scan holds the cost to
 * under 2 millicores. Beyond `mostLines` the count is too low.
 */
const SCAN = { linesAtOnce: 1000, pauseMs: 50, mostLines: 300_000, restMsPerLine: 3, leastRestMs: 9000 };
/** The sockets come in the order of a hash, so a destination that has most of them shows up early. */
const MOST_DESTINATIONS = 5000;
const SOCKET = /^ *\d+: ([\dA-F]+):([\dA-F]{4}) ((?:[\dA-F]{8}|[\dA-F]{32}):[\dA-F]{4}) ([\dA-F]{2}) /;
const [TIME_WAIT, LISTEN] = ['06', '0A'];
/** An IPv6 socket that talks IPv4 takes its port from the same supply. */
const MAPPED = /^0{16}(FFFF0000|0000FFFF)/;

interface PortRange {
  first: number;
  last: number;
  /** Without the reserved ones. */
  size: number;
}

function readRange(root: string): PortRange | undefined {
  const sysctl = (name: string): string => join(root, 'proc/sys/net/ipv4', name);
  const [first, last] = readWords(sysctl('ip_local_port_range'))?.split(' ').map(Number) ?? [];
  if (!first || !last) return undefined;
  let size = last - first + 1;
  eachLine(sysctl('ip_local_reserved_ports'), (line) => {
    for (const [, from, to = from] of line.matchAll(/(\d+)(?:-(\d+))?/g))
      size -= Math.max(0, Math.min(last, Number(to)) - Math.max(first, Number(from)) + 1);
  });
  return { first, last, size };
}

/** Of this namespace, with those in TIME_WAIT. The kernel keeps these sums, so they cost nothing. */
function countSockets(root: string): number {
  let sockets = 0;
  for (const file of ['sockstat', 'sockstat6']) {
    eachLine(join(root, 'proc/net', file), (line) => {
      if (line.startsWith('TCP'))
        for (const [, count] of line.matchAll(/(?:inuse|tw) (\d+)/g)) sockets += Number(count);
    });
  }
  return sockets;
}

/** /proc prints an address as 32-bit words in the machine's byte order. */
function destinationText(hex: string): string {
  const [address = '', port = ''] = hex.split(':');
  const bytes = Buffer.from(address, 'hex');
  return hostPort({ address: addressText(endianness() === 'LE' ? bytes.swap32() : bytes), port: parseInt(port, 16) });
}

/** The destination that has the most local ports, and how many lines it took to find it. */
async function scan(root: string, { first, last }: PortRange): Promise<{ of?: string; used: number; lines: number }> {
  const reuse = readNumber(join(root, 'proc/sys/net/ipv4/tcp_tw_reuse'));
  const counts = new Map<string, number>();
  const count = (line: string): void => {
    const [, from = '', port = '', to = '', state] = SOCKET.exec(line) ?? [];
    const number = parseInt(port, 16);
    if (state === LISTEN || !(number >= first && number <= last)) return;
    // The kernel takes such a port back: with 1 always, and with 2 where the node talks to itself.
    if (state === TIME_WAIT && (reuse === 1 || (reuse === 2 && isToItself(from, to)))) return;
    const key = `${from.replace(MAPPED, '')} ${to.replace(MAPPED, '')}`;
    const known = counts.get(key);
    if (known || counts.size < MOST_DESTINATIONS) counts.set(key, (known ?? 0) + 1);
  };
  let lines = 0;
  for (const file of ['tcp', 'tcp6']) {
    for (const chunk of linesInChunks(join(root, 'proc/net', file))) {
      chunk.forEach(count);
      if (lines >= SCAN.mostLines) break;
      const isPauseDue = (lines % SCAN.linesAtOnce) + chunk.length >= SCAN.linesAtOnce;
      lines += chunk.length;
      if (isPauseDue) await sleep(SCAN.pauseMs, undefined, { ref: false });
    }
  }
  const [key, used] = [...counts].reduce((most, entry) => (entry[1] > most[1] ? entry : most), ['', 0]);
  return { of: key ? destinationText(key.slice(key.indexOf(' ') + 1)) : undefined, used, lines };
}

const isToItself = (from: string, to: string): boolean =>
  to.startsWith(`${from}:`) || destinationText(to.replace(MAPPED, '')).startsWith('127.');

export class LocalPorts {
  private busiest: { of?: string; used: number } | undefined;
  private dueAt = -Infinity;
  private readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  /** As of the last scan. It begins one when that is due, and the node has enough sockets to be short of ports at all. */
  read(now: number): Usage[] {
    const range = readRange(this.root);
    const sockets = countSockets(this.root);
    if (!range || sockets < range.size * USUAL_SHARES.clear) {
      this.busiest = undefined;
      return [];
    }
    if (now >= this.dueAt) {
      this.dueAt = Infinity;
      void scan(this.root, range).then((found) => {
        this.busiest = found;
        this.dueAt = now + Math.max(SCAN.leastRestMs, found.lines * SCAN.restMsPerLine);
      });
    }
    const { of, used = 0 } = this.busiest ?? {};
    return of ? [{ resource: 'local_ports', of, used: Math.min(used, sockets, range.size), limit: range.size }] : [];
  }
}
