import { type Endpoint, hostPort } from '../model/address.ts';
import { sameAddress } from '../net/ip.ts';
import { codeOf, messageOf, OperatorError } from '../util/errors.ts';

export interface Listener {
  close(): Promise<void>;
}

export interface Binding {
  addresses: string[];
  port: number;
}

/** An endpoint that could not be opened. */
export interface Unbound extends Endpoint {
  /** This machine lacks the address, which may yet appear. */
  isAbsent: boolean;
  message: string;
}

export interface Listeners extends Listener {
  /** Listens on exactly these endpoints from now on, and returns those that it cannot. Calls must not overlap. */
  rebind(binding: Binding): Promise<Unbound[]>;
}

/** As an IPv6 address that is still tentative, or a node address that only a NAT has. */
const NOT_HERE = ['EADDRNOTAVAIL', 'EAFNOSUPPORT', 'EPROTONOSUPPORT'];

export class NoAddressError extends OperatorError {}

function unboundBy(error: unknown, endpoint: Endpoint, setting: string): Unbound {
  const code = codeOf(error) ?? '';
  const isAbsent = NOT_HERE.includes(code);
  const advice = new Map([
    [
      'EADDRINUSE',
      `the port is in use. Stop the program that has it (ss -lntup shows which), or set ${setting} to a free port`,
    ],
    ['EACCES', `permission denied. Set ${setting} to a port above 1023`],
  ]).get(code);
  const why = isAbsent ? 'this machine does not have that address' : (advice ?? messageOf(error));
  return { ...endpoint, isAbsent, message: `cannot listen on ${hostPort(endpoint)}: ${why}` };
}

/** Calls `open` for each address, and skips those that this machine lacks. After a failure nothing stays open. */
export async function listenOnEach(
  first: Binding,
  setting: string,
  open: (endpoint: Endpoint) => Promise<Listener>,
  dropConnections?: () => void,
): Promise<Listeners> {
  const listeners = new Map<string, Listener>();

  async function rebind({ addresses, port }: Binding): Promise<Unbound[]> {
    const wanted = addresses
      .filter((one, index) => addresses.findIndex((other) => sameAddress(other, one)) === index)
      .map((address) => ({ address, port }));
    for (const [key, listener] of listeners) {
      if (wanted.some((endpoint) => hostPort(endpoint) === key)) continue;
      listeners.delete(key);
      // It stops accepting at once. Its connections may take minutes to end.
      void listener.close();
    }
    const unbound: Unbound[] = [];
    for (const endpoint of wanted.filter((one) => !listeners.has(hostPort(one)))) {
      try {
        listeners.set(hostPort(endpoint), await open(endpoint));
      } catch (error) {
        unbound.push(unboundBy(error, endpoint, setting));
      }
    }
    return unbound;
  }

  async function close(): Promise<void> {
    const closing = [...listeners.values()].map((listener) => listener.close());
    listeners.clear();
    dropConnections?.();
    await Promise.all(closing);
  }

  const refused = (await rebind(first)).find(({ isAbsent }) => !isAbsent);
  if (refused) {
    await close();
    throw new OperatorError(refused.message);
  }
  if (listeners.size === 0) {
    throw new NoAddressError(
      `cannot listen on ${setting} ${first.port}: this machine has none of the addresses ${first.addresses.join(', ')}. ` +
        "Check the agent's own addresses in podIps, or in the inventory file",
    );
  }
  return { rebind, close };
}
