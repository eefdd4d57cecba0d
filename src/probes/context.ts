import type { ApiCredentials } from '../model/inventory.ts';
import type { Pinger } from './icmp.ts';

/** What all probes share. Durations are milliseconds. */
export interface ProbeContext {
  connectTimeout: number;
  replyTimeout: number;
  /** From the TCP connect to the end of the response. Also the limit for resolving a host name. */
  httpTimeout: number;
  credentials: ApiCredentials;
  pinger: Pinger | undefined;
  /** Of the interface that packets to this address leave by. */
  mtuFor(address: string): number | undefined;
}
