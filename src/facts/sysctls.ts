import { join } from 'node:path';
import type { NetworkEntry } from '../model/network-state.ts';
import { namesIn, readWords } from './files.ts';

/** These cut traffic off at a stroke, so they are read most often. */
const SWITCHES = [
  'ipv4/ip_forward',
  'ipv4/conf/all/rp_filter',
  'ipv6/conf/all/forwarding',
  'ipv6/conf/all/disable_ipv6',
  'bridge/bridge-nf-call-iptables',
  'bridge/bridge-nf-call-ip6tables',
  'netfilter/nf_conntrack_max',
];
const DIRECTORIES = ['core', 'ipv4', 'ipv4/conf/all', 'ipv4/neigh/default', 'ipv6', 'bridge', 'netfilter'];
const FOR_EACH_DEVICE = {
  ipv4: ['forwarding', 'rp_filter', 'proxy_arp', 'arp_ignore', 'arp_filter'],
  ipv6: ['forwarding', 'disable_ipv6', 'accept_ra'],
};
/** Secrets, gauges, and what the kernel sets along with ip_forward. */
const UNWATCHED = /key|secret|_count$|^ipv4\/conf\/all\/(forwarding|accept_redirects)$/;

function readEach(root: string, paths: string[]): NetworkEntry[] {
  const directory = join(root, 'proc/sys/net');
  return paths.flatMap((path) => {
    const value = readWords(`${directory}/${path}`);
    // As sysctl spells it: a dot in a device's name becomes a slash.
    const key = `net.${path.replace(/[./]/g, (mark) => (mark === '/' ? '.' : '/'))}`;
    return value === undefined ? [] : { kind: 'sysctl', key, value };
  });
}

export const readSwitches = (root: string): NetworkEntry[] => readEach(root, SWITCHES);

/** All that `readSwitches` leaves. */
export function readOtherSysctls(root: string, devices: string[]): NetworkEntry[] {
  const general = DIRECTORIES.flatMap((directory) =>
    (namesIn(join(root, 'proc/sys/net', directory)) ?? []).map((name) => `${directory}/${name}`),
  ).filter((path) => !SWITCHES.includes(path) && !UNWATCHED.test(path));
  const ofDevices = devices.flatMap((device) =>
    Object.entries(FOR_EACH_DEVICE).flatMap(([family, names]) =>
      names.map((name) => `${family}/conf/${device}/${name}`),
    ),
  );
  return readEach(root, [...general, ...ofDevices]);
}
