import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { NameOfDevice, PacketPlace } from '../model/handshake.ts';
import { MOST_ENTRIES, type NetworkEntry } from '../model/network-state.ts';
import { BridgePorts } from './bridge-ports.ts';
import { namesIn, readNumber, readWords } from './files.ts';
import { IFF_UP, IP_TUNNELS, UDP_TUNNELS } from './interfaces.ts';

type DeviceType = 'bridge' | 'tunnel' | 'loopback' | 'link' | 'pod';

const ARPHRD_LOOPBACK = 772;
const ARPHRD_NONE = 65_534;
const CARD = /^eth\d+$/;
const NO_CARRIER = new Set(['down', 'lowerlayerdown']);

/** Tells the node's own devices from those that come and go with pods. */
export class NodeDevices {
  private readonly directory: string;
  private readonly ports: BridgePorts;
  private readonly types = new Map<string, DeviceType>();
  /** The node's devices at the last `read`, up to the limit. */
  names: string[] = [];
  omitted = 0;

  constructor(root: string) {
    this.directory = join(root, 'sys/class/net');
    this.ports = new BridgePorts(root);
  }

  isOwn(name: string): boolean {
    return (this.typeOf(name) ?? 'pod') !== 'pod';
  }

  /** Where a packet goes that leaves by it. Some only lead on to another device of the node. */
  placeOf(name: string, nameOf: NameOfDevice): PacketPlace {
    const type = this.typeOf(name) ?? 'pod';
    if (type === 'tunnel') return 'network';
    if (type === 'bridge' || type === 'loopback' || this.isInternal(name, nameOf)) return 'node';
    return type === 'pod' ? 'pod' : 'network';
  }

  /** A device that leads to a network or a gateway is the node's, though it be a veth. It stays so when the route goes. */
  adopt(name: string): void {
    if (this.typeOf(name) === 'pod') this.types.set(name, 'link');
  }

  /** The state and the MTU of each, and the links that have left a bridge. `listed` counts those of pods too. */
  read(): { entries: NetworkEntry[]; unplugged: NetworkEntry[]; listed: number } | undefined {
    const all = namesIn(this.directory);
    if (!all) return undefined;
    const present = new Set(all);
    for (const name of this.types.keys()) if (!present.has(name)) this.types.delete(name);
    const own = all.filter((name) => this.isOwn(name));
    // Those already watched keep their places, or they would seem to disappear.
    const kept = new Set([...this.names.filter((name) => present.has(name)), ...own]);
    this.names = [...kept].slice(0, MOST_ENTRIES.device);
    this.omitted = kept.size - this.names.length;

    const entries: NetworkEntry[] = [];
    for (const key of this.names) {
      const [value, mtu] = [this.stateOf(key), readWords(`${this.directory}/${key}/mtu`)];
      if (value === undefined || mtu === undefined) return undefined;
      entries.push({ kind: 'device', key, value, type: this.types.get(key) }, { kind: 'mtu', key, value: mtu });
    }
    const ofType = (type: DeviceType): string[] => all.filter((name) => this.types.get(name) === type);
    const unplugged = this.ports.read(ofType('bridge').slice(0, MOST_ENTRIES.device), ofType('pod'), present);
    return unplugged && { entries, unplugged, listed: all.length };
  }

  /** A port of Open vSwitch itself, or a veth with both ends on the node, as cilium_host is. */
  private isInternal(name: string, nameOf: NameOfDevice): boolean {
    const read = (device: string, file: string): string | undefined => readWords(`${this.directory}/${device}/${file}`);
    if (read(name, 'uevent')?.includes('DEVTYPE=openvswitch')) return true;
    const [index, peerIndex] = [read(name, 'ifindex'), read(name, 'iflink')];
    if (index === peerIndex) return false;
    // A peer's index can be that of another namespace, so the link must hold both ways. Where the node's card is a
    // veth, it often does so by chance with a pod's link, since both ends inside are the second device.
    const peer = nameOf(Number(peerIndex));
    return peer !== undefined && read(peer, 'iflink') === index && ![name, peer].some((end) => CARD.test(end));
  }

  private stateOf(name: string): string | undefined {
    const operstate = readWords(`${this.directory}/${name}/operstate`);
    if (operstate === undefined) return undefined;
    if (!NO_CARRIER.has(operstate)) return 'up';
    if ((Number(readWords(`${this.directory}/${name}/flags`)) & IFF_UP) === 0) return 'down';
    // A bridge loses its carrier with its last pod.
    return this.types.get(name) === 'bridge' ? 'up' : 'without carrier';
  }

  private typeOf(name: string): DeviceType | undefined {
    const type = this.types.get(name) ?? classify(join(this.directory, name), name);
    if (type) this.types.set(name, type);
    return type;
  }
}

/** Nothing for a device that has gone meanwhile. */
function classify(directory: string, name: string): DeviceType | undefined {
  const uevent = readWords(`${directory}/uevent`);
  const hardware = readNumber(`${directory}/type`);
  if (uevent === undefined || hardware === undefined) return undefined;
  const devtype = /DEVTYPE=(\S+)/.exec(uevent)?.[1] ?? '';
  if (hardware === ARPHRD_LOOPBACK) return 'loopback';
  if (devtype === 'bridge') return 'bridge';
  if (UDP_TUNNELS.has(devtype) || IP_TUNNELS.has(hardware) || hardware === ARPHRD_NONE) return 'tunnel';
  if (devtype !== '' || CARD.test(name) || existsSync(`${directory}/device`)) return 'link';
  // /sys does not mark a veth. It is a virtual device of no declared type, as are netkit and tap devices.
  return 'pod';
}
