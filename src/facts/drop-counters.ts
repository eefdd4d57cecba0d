// softnet_stat is left out: it counts for the whole machine, not for this namespace.
import { join } from 'node:path';
import { eachLine, fields, readWords } from './files.ts';

const IP_DROPS = /^(Ip|Udp)6?\w*(Errors|Discards|NoRoutes|Fails)$/;
const OTHER_DROPS =
  /^(TcpInErrs|TcpExt(ListenDrops|ArpFilter|IPReversePathFilter|PFMemallocDrop|TCP(Backlog|MinTTL|ReqQFull|RcvQ)Drop))$/;
const CONNTRACK_DROPS = new Set(['invalid', 'insert_failed', 'drop', 'early_drop']);
const DEVICE_DROPS = ['rx_dropped', 'rx_errors', 'tx_dropped', 'tx_errors'];

/** Totals since boot, by the counter's name. */
export function readDropCounters(root: string, devices: string[]): Map<string, number> {
  const totals = new Map<string, number>();
  const add = (name: string, count: number): void => {
    if (Number.isFinite(count)) totals.set(name, (totals.get(name) ?? 0) + count);
  };
  const addIfDrop = (name: string, count: string | undefined): void => {
    if (IP_DROPS.test(name) || OTHER_DROPS.test(name)) add(name, Number(count));
  };

  // A line of names, and then a line of values, for each protocol.
  for (const file of ['snmp', 'netstat']) {
    let names: string[] = [];
    eachLine(join(root, 'proc/net', file), (line) => {
      if (!/^(Ip|Tcp|Udp)(Ext)?:/.test(line)) return;
      const words = line.split(' ');
      const protocol = line.slice(0, line.indexOf(':'));
      if (words[0] === names[0]) names.forEach((name, i) => addIfDrop(protocol + name, words[i]));
      else names = words;
    });
  }
  eachLine(join(root, 'proc/net/snmp6'), (line) => {
    const [name = '', count] = fields(line);
    addIfDrop(name, count);
  });

  // A line of names, and then a line in hex for each CPU.
  let columns: string[] | undefined;
  eachLine(join(root, 'proc/net/stat/nf_conntrack'), (line) => {
    const words = fields(line);
    columns?.forEach((name, i) => CONNTRACK_DROPS.has(name) && add(`conntrack ${name}`, parseInt(words[i] ?? '', 16)));
    columns ??= words;
  });

  // /proc/net/dev would cost more with every pod.
  for (const device of devices) {
    const directory = join(root, 'sys/class/net', device, 'statistics');
    for (const name of DEVICE_DROPS) add(`${device} ${name}`, Number(readWords(`${directory}/${name}`)));
  }
  return totals;
}
