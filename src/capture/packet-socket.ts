// A packet socket with a locked filter, read through a ring that it shares with the kernel. The numbers are Linux's.
import { endianness } from 'node:os';
import { getSystemErrorName, promisify } from 'node:util';
import type { Libc } from '../net/socket-options.ts';
import { INSTRUCTION_BYTES } from './bpf.ts';
import { LOOPBACK_INDEX } from './numbers.ts';
import type { Packet } from './packet.ts';

const AF_PACKET = 17;
/** SOCK_DGRAM, which leaves out the link's header, with SOCK_CLOEXEC. */
const DATAGRAMS = 0x80002;
const SOCKET = { level: 1, attachFilter: 26, lockFilter: 44 };
const PACKET = { level: 263, ring: 5, statistics: 6, version: 10 };
const TPACKET_V2 = 1;
const MAP = { readAndWrite: 3, shared: 1 };
/** No packet has the second, so a socket that is bound to it costs the node nothing. */
const PROTOCOLS = { all: 0x0003, none: 0x05ff };

/** A frame has 80 bytes of the kernel's, and room for the longest headers, those of an ICMPv6 error. */
const FRAME_BYTES = 176;
/** A whole number of pages on every architecture. */
const BLOCK_BYTES = 65_536;
const FRAMES_IN_BLOCK = Math.floor(BLOCK_BYTES / FRAME_BYTES);
/** Offsets in `struct tpacket2_hdr`, and in the `struct sockaddr_ll` after it. */
const FRAME = { length: 8, start: 14, seconds: 16, nanoseconds: 20, device: 36, packetType: 42 };
const STATUS = { free: 0, filled: 1 };
const IS_LITTLE = endianness() === 'LE';

function check(libc: Libc, result: number): number {
  if (result === -1) throw new Error(getSystemErrorName(-libc.koffi.errno()));
  return result;
}

export class PacketSocket {
  readonly fd: number;
  /** How many packets the ring holds. */
  readonly capacity: number;
  private readonly libc: Libc;
  private readonly ringBytes: number;
  private ring: { address: number; view: DataView; words: Int32Array } | undefined;
  private nextFrame = 0;
  private readAt = 0;

  /** Needs NET_RAW, and throws the name of the kernel's error. The socket hears nothing until `listen`. */
  constructor(libc: Libc, filter: Buffer, leastCapacity: number) {
    const blocks = Math.ceil(leastCapacity / FRAMES_IN_BLOCK);
    this.libc = libc;
    this.capacity = blocks * FRAMES_IN_BLOCK;
    this.ringBytes = blocks * BLOCK_BYTES;
    // With protocol 0 no packet is queued, so none gets in ahead of the filter.
    this.fd = check(libc, libc.socket(AF_PACKET, DATAGRAMS, 0));
    const setOption = (level: number, option: number, ...words: number[]): number =>
      check(libc, libc.setsockopt(this.fd, level, option, Int32Array.from(words), 4 * words.length));
    try {
      this.attach(filter);
      setOption(SOCKET.level, SOCKET.lockFilter, 1);
      setOption(PACKET.level, PACKET.version, TPACKET_V2);
      setOption(PACKET.level, PACKET.ring, BLOCK_BYTES, blocks, FRAME_BYTES, this.capacity);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Needs no privilege. The ring counts as the agent's memory only from now until `park`. */
  async listen(): Promise<void> {
    const { libc } = this;
    const address = check(libc, Number(libc.mmap(0, this.ringBytes, MAP.readAndWrite, MAP.shared, this.fd, 0)));
    const memory = libc.koffi.view(BigInt(address), this.ringBytes);
    this.ring = { address, view: new DataView(memory), words: new Int32Array(memory) };
    this.readAt = performance.now();
    await this.bind(PROTOCOLS.all, 0);
  }

  /** What has not been read is thrown away. */
  async park(): Promise<void> {
    await this.bind(PROTOCOLS.none, LOOPBACK_INDEX);
    this.dropped();
    this.release(this.filledFrames());
    this.unmap();
  }

  /** Loads each waiting packet into `packet`, and calls `take` if it is understood. Gives how many were waiting. */
  read(packet: Packet, take: () => void): number {
    if (!this.ring) return 0;
    const { view } = this.ring;
    const count = this.filledFrames();
    const [earliest, now] = [this.readAt, performance.now()];
    const epoch = Date.now() - now;
    for (let index = 0; index < count; index++) {
      const frame = this.offsetOf(index);
      const start = frame + view.getUint16(frame + FRAME.start, IS_LITTLE);
      if (!packet.parse(view, start, start + view.getInt32(frame + FRAME.length, IS_LITTLE))) continue;
      const seconds = view.getUint32(frame + FRAME.seconds, IS_LITTLE);
      const at = seconds * 1000 + view.getInt32(frame + FRAME.nanoseconds, IS_LITTLE) / 1e6 - epoch;
      // The kernel stamps packets by the wall clock, which can be set.
      packet.at = Math.min(Math.max(at, earliest), now);
      packet.deviceIndex = view.getInt32(frame + FRAME.device, IS_LITTLE);
      packet.type = view.getUint8(frame + FRAME.packetType);
      take();
    }
    this.release(count);
    this.readAt = now;
    return count;
  }

  /** How many packets have found the ring full since the last call. */
  dropped(): number {
    const counts = new Int32Array(2);
    this.libc.getsockopt(this.fd, PACKET.level, PACKET.statistics, counts, Int32Array.of(counts.byteLength));
    return counts[1] ?? 0;
  }

  close(): void {
    this.unmap();
    this.libc.close(this.fd);
  }

  private attach(filter: Buffer): void {
    const { koffi } = this.libc;
    // A struct sock_fprog: the length as a short, and then a pointer. A buffer of its own is never moved.
    const code = Buffer.allocUnsafeSlow(filter.length).fill(filter);
    const program = new Int32Array(4);
    new Uint16Array(program.buffer)[0] = code.length / INSTRUCTION_BYTES;
    const pointerBytes = koffi.sizeof('void *');
    koffi.encode(program, pointerBytes, 'void *', koffi.address(code));
    const result = this.libc.setsockopt(this.fd, SOCKET.level, SOCKET.attachFilter, program, 2 * pointerBytes);
    // This use also keeps the buffer alive until the kernel has copied it.
    code.fill(0);
    check(this.libc, result);
  }

  /** The kernel waits for every CPU to be done with the old binding, so this runs on another thread. */
  private async bind(protocol: number, deviceIndex: number): Promise<void> {
    const address = Buffer.allocUnsafeSlow(20).fill(0);
    new Uint16Array(address.buffer)[0] = AF_PACKET;
    address.writeUInt16BE(protocol, 2);
    new Int32Array(address.buffer)[1] = deviceIndex;
    if ((await promisify(this.libc.bind.async)(this.fd, address, address.length)) !== 0)
      throw new Error('the packet socket cannot be bound');
  }

  private offsetOf(index: number): number {
    const frame = (this.nextFrame + index) % this.capacity;
    return Math.floor(frame / FRAMES_IN_BLOCK) * BLOCK_BYTES + (frame % FRAMES_IN_BLOCK) * FRAME_BYTES;
  }

  private filledFrames(): number {
    const words = this.ring?.words;
    let count = 0;
    while (words && count < this.capacity && Atomics.load(words, this.offsetOf(count) / 4) & STATUS.filled) count++;
    return count;
  }

  private release(count: number): void {
    const words = this.ring?.words;
    for (let index = 0; words && index < count; index++) Atomics.store(words, this.offsetOf(index) / 4, STATUS.free);
    this.nextFrame = (this.nextFrame + count) % this.capacity;
  }

  private unmap(): void {
    if (this.ring) this.libc.munmap(this.ring.address, this.ringBytes);
    this.ring = undefined;
  }
}
