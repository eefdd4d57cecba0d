/** How far pings get on the way to an address. */
export interface Trace {
  address: string;
  /**
   * Who said that the address is unreachable, or else the furthest router that answered. The first router is at
   * distance 1, and this node itself at 0. Absent when none answered, or when nothing could be sent.
   */
  lastHop?: { address: string; distance: number };
  reached: boolean;
}
