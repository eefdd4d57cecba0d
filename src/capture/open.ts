import { randomInt } from 'node:crypto';
import type { HandshakeSource } from '../model/handshake.ts';
import { theLibc } from '../net/socket-options.ts';
import { messageOf } from '../util/errors.ts';
import { Capture, type CaptureOptions } from './capture.ts';
import { handshakeFilter } from './filter.ts';
import { CachedNodeView, type PlaceOfDevice } from './node-view.ts';
import { PacketSocket } from './packet-socket.ts';
import { SAMPLES } from './sampling.ts';

export interface OpenCaptureOptions extends Pick<CaptureOptions, 'readCounters' | 'onError'> {
  echoPort: number;
  placeOf: PlaceOfDevice;
}

/** Needs NET_RAW, and the result does not. A string says why the node's traffic cannot be watched. */
export function openCapture({ echoPort, placeOf, ...options }: OpenCaptureOptions): HandshakeSource | string {
  const libc = theLibc();
  if (!libc) return 'Watching connections needs Linux and the optional package koffi.';
  const taps = new Map<number, PacketSocket>();
  try {
    for (const { oneIn, ringFrames } of SAMPLES) {
      const filter = handshakeFilter({ echoPort, oneIn, salt: randomInt(2 ** 32) });
      taps.set(oneIn, new PacketSocket(libc, filter, ringFrames));
    }
  } catch (error) {
    taps.forEach((tap) => tap.close());
    return messageOf(error) === 'EPERM'
      ? 'Watching connections needs NET_RAW, which the chart grants only while icmp is on, and not on OpenShift.'
      : `This kernel or sandbox gives no filtered packet socket to watch connections with (${messageOf(error)}).`;
  }
  return new Capture({ ...options, taps, node: new CachedNodeView(libc, taps.get(1)?.fd ?? -1, placeOf) });
}
