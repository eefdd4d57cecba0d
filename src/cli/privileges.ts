import { messageOf, OperatorError } from '../util/errors.ts';
import type { Settings } from '../config/schema.ts';
import { openPinger, type Pinger } from '../net/icmp.ts';

/** Opens the raw sockets, the one thing that needs a privilege, then gives up root and with it every capability. */
export function openIcmpAndDropRoot({ icmp, runAs }: Settings): { pinger: Pinger | undefined; notices: string[] } {
  const opened = icmp ? openPinger() : undefined;
  if (runAs && process.getuid?.() === 0) {
    try {
      process.setgid?.(runAs.gid);
      process.setuid?.(runAs.uid);
    } catch (error) {
      throw new OperatorError(
        `cannot become ${runAs.uid}:${runAs.gid} as runAs asks (${messageOf(error)}); grant SETUID and SETGID, or start as that user with icmp set to false`,
      );
    }
  }
  return typeof opened === 'string'
    ? { pinger: undefined, notices: [`ICMP is unavailable: ${opened}`] }
    : { pinger: opened, notices: [] };
}
