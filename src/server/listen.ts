import { hostPort } from '../model/address.ts';
import { codeOf, messageOf, OperatorError } from '../util/errors.ts';
import { sameAddress } from '../probes/ip.ts';

export interface Listener {
  close(): Promise<void>;
}

/** As an IPv6 loopback on a node without IPv6, or a node address that only a NAT has. */
const NOT_HERE = ['EADDRNOTAVAIL', 'EAFNOSUPPORT', 'EPROTONOSUPPORT'];

function explain(error: unknown, where: string, setting: string): OperatorError {
  const advice = new Map([
    [
      'EADDRINUSE',
      `the port is in use. Stop the program that has it (ss -lntup shows which), or set ${setting} to a free port`,
    ],
    ['EACCES', `permission denied. Set ${setting} to a port above 1023`],
  ]).get(codeOf(error) ?? '');
  return new OperatorError(`cannot listen on ${where}: ${advice ?? messageOf(error)}`);
}

/** Calls `open` for each address, and skips those that this machine lacks. After a failure nothing stays open. */
export async function listenOnEach(
  { addresses, port, setting }: { addresses: string[]; port: number; setting: string },
  open: (address: string) => Promise<Listener>,
): Promise<Listener> {
  const listeners: Listener[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(listeners.splice(0).map((listener) => listener.close()));
  };
  for (const address of addresses.filter(
    (one, index) => addresses.findIndex((other) => sameAddress(other, one)) === index,
  )) {
    try {
      listeners.push(await open(address));
    } catch (error) {
      if (NOT_HERE.includes(codeOf(error) ?? '')) continue;
      await close();
      throw explain(error, hostPort({ address, port }), setting);
    }
  }
  if (listeners.length === 0) {
    throw new OperatorError(
      `cannot listen on ${setting} ${port}: this machine has none of the addresses ${addresses.join(', ')}. ` +
        "Check the agent's own addresses in podIps, or in the inventory file",
    );
  }
  return { close };
}
