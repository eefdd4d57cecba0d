// The protocols' and Linux's numbers that the filter, the socket and the parser share.
export const IP_PROTOCOL = { icmp: 1, tcp: 6, udp: 17, fragment: 44, icmpv6: 58 };
export const TCP_FLAGS = { syn: 0x02, synAck: 0x12, resetAck: 0x14, mask: 0x17 };
/** The bit that marks a response, and the opcode. */
export const DNS_FLAGS = { query: 0, response: 0x8000, mask: 0xf800 };
/** "Destination unreachable", "time exceeded" and "parameter problem". */
export const ICMP = { errors: [3, 11, 12], unreachable: 3, closedPort: 3, tooBig: 4 };
export const ICMPV6 = { errors: [1, 3, 4], unreachable: 1, closedPort: 4 };
/** The bits that hold a fragment's offset. */
export const LATER_FRAGMENT = { ipv4: 0x1fff, ipv6: 0xfff8 };
/** `host` is a packet that came in, addressed to the device's own link address. */
export const PACKET_TYPE = { host: 0, otherHost: 3, outgoing: 4 };
export const LOOPBACK_HARDWARE = 772;
export const LOOPBACK_INDEX = 1;
/** An odd number whose multiples spread evenly over 32 bits. */
export const GOLDEN_RATIO = 0x9e3779b1;
