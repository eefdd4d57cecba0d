import { BlockList, isIP } from 'node:net';
import { familyOf, type Subnet } from '../model/address.ts';

/** None of these can come from the internet. 240.0.0.0/4 is reserved, and some clusters give it to their pods. */
const PRIVATE: Subnet[] = Object.entries({
  '10.0.0.0': 8,
  '100.64.0.0': 10,
  '127.0.0.0': 8,
  '169.254.0.0': 16,
  '172.16.0.0': 12,
  '192.168.0.0': 16,
  '240.0.0.0': 4,
  '::1': 128,
  'fc00::': 7,
  'fe80::': 10,
  'fec0::': 10,
}).map(([address, bits]) => ({ address, bits }));

/** A few times the peers of an agent. */
const MOST_REMEMBERED = 256;

/** It also finds an IPv4 address that is mapped into IPv6. */
export class AddressSet {
  readonly #list = new BlockList();
  /** Each heartbeat is looked up, and the list makes a native object for every lookup. */
  readonly #answers = new Map<string, boolean>();

  constructor(subnets: Subnet[]) {
    for (const { address, bits } of subnets)
      if (isIP(address)) this.#list.addSubnet(unscoped(address), bits, familyOf(address));
  }

  has(address: string): boolean {
    const known = this.#answers.get(address);
    if (known !== undefined) return known;
    if (this.#answers.size >= MOST_REMEMBERED) this.#answers.clear();
    const isIn = this.#list.check(unscoped(address), familyOf(address));
    this.#answers.set(address, isIn);
    return isIn;
  }
}

const unscoped = (address: string): string => address.replace(/%.*/, '');

export const privateAnd = (more: Subnet[]): AddressSet => new AddressSet([...PRIVATE, ...more]);

const PRIVATE_SET = privateAnd([]);

export const isPublicAddress = (address: string): boolean => !PRIVATE_SET.has(address);
