import type { NameOfDevice, PacketPlace } from '../model/handshake.ts';
import { deviceName, pathMtu, type Libc } from '../net/socket-options.ts';
import type { CaptureDevice } from './trail.ts';
import type { NodeView } from './handshake-tracker.ts';
import { LOOPBACK_INDEX } from './numbers.ts';

export type PlaceOfDevice = (name: string, nameOf: NameOfDevice) => PacketPlace;

const MOST_KEPT = { devices: 2048, addresses: 256 };
/** Any port does, since nothing is sent. */
const ANY_PORT = 9;

/** Asks the kernel about each device and address once, and again after `refresh`. */
export class CachedNodeView implements NodeView {
  private readonly devices = new Map<number, CaptureDevice>();
  private readonly addresses = new Map<string, boolean>();
  private readonly nameOf: NameOfDevice;
  private readonly placeOf: (name: string) => PacketPlace;

  constructor(libc: Libc, fd: number, placeOf: PlaceOfDevice) {
    this.nameOf = (index) => deviceName(libc, fd, index);
    this.placeOf = (name) => placeOf(name, this.nameOf);
  }

  device(index: number): CaptureDevice {
    let device = this.devices.get(index);
    if (device) return device;
    const name = this.nameOf(index);
    // One that has gone already was a pod's.
    device = { name: name ?? '', place: name ? this.placeOf(name) : 'pod', isLoopback: index === LOOPBACK_INDEX };
    if (this.devices.size < MOST_KEPT.devices) this.devices.set(index, device);
    return device;
  }

  /** Only an address of the node's own can be a socket's source. This also finds those on a device that is down. */
  isOwnAddress(address: string): boolean {
    let isOwn = this.addresses.get(address);
    if (isOwn !== undefined) return isOwn;
    if (this.addresses.size >= MOST_KEPT.addresses) this.addresses.clear();
    isOwn = pathMtu({ address, port: ANY_PORT }, address) !== undefined;
    this.addresses.set(address, isOwn);
    return isOwn;
  }

  refresh(): void {
    this.addresses.clear();
    for (const [index, device] of this.devices) {
      const name = this.nameOf(index);
      if (name) Object.assign(device, { name, place: this.placeOf(name) });
      else this.devices.delete(index);
    }
  }
}
