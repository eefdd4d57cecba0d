// The kernel announces each policy rule that is deleted. So a rule is not missed for having lived between two lists.
import { theLibc } from '../net/socket-options.ts';
import { FIXED_BYTES, HEADER_BYTES, SOCKET, u16, u32 } from './netlink.ts';

const RTM_DELRULE = 33;
/** RTNLGRP_IPV4_RULE and RTNLGRP_IPV6_RULE, as bits. */
const GROUPS = (1 << 7) | (1 << 18);
/** The rest are read at the next call, or dropped by the kernel. The lists show what remains in any case. */
const MOST_AT_ONCE = 200;

/** Gives the bodies of the rules that have been deleted since the last call. */
export type DeletedRules = () => Buffer[];

/** Undefined without koffi, or where a sandbox forbids netlink. It needs no privilege. */
export function followDeletedRules(): DeletedRules | undefined {
  const libc = theLibc();
  const fd = libc?.socket(...SOCKET) ?? -1;
  if (!libc || fd < 0) return undefined;
  // A struct sockaddr_nl: the family, a port that the kernel chooses, and the groups.
  const address = Buffer.concat([
    new Uint8Array(Uint16Array.of(SOCKET[0], 0).buffer),
    new Uint8Array(Uint32Array.of(0, GROUPS).buffer),
  ]);
  if (libc.bind(fd, address, address.length) < 0) {
    libc.close(fd);
    return undefined;
  }
  const buffer = Buffer.allocUnsafeSlow(1024);
  return () => {
    const bodies: Buffer[] = [];
    for (let count = 0; count < MOST_AT_ONCE; count++) {
      const length = libc.recv(fd, buffer, buffer.length, 0);
      if (length < HEADER_BYTES + FIXED_BYTES) break;
      if (u16(buffer, 4) === RTM_DELRULE)
        bodies.push(Buffer.from(buffer.subarray(HEADER_BYTES, Math.min(length, u32(buffer)))));
    }
    return bodies;
  };
}
