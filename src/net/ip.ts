import { isIP } from 'node:net';
import { type NetworkInterfaceInfo, networkInterfaces } from 'node:os';
import { isLinkLocal } from '../model/address.ts';

const dotted = (address: string): number[] => address.split('.').map(Number);

function groupBytes(groups: string): number[] {
  if (groups === '') return [];
  return groups.split(':').flatMap((group) => {
    if (group.includes('.')) return dotted(group);
    const value = parseInt(group, 16);
    return [value >> 8, value & 0xff];
  });
}

/** 4 or 16 bytes, without the scope; undefined for what is no IP address. */
export function addressBytes(address: string): Buffer | undefined {
  const version = isIP(address);
  if (version === 0) return undefined;
  if (version === 4) return Buffer.from(dotted(address));
  const [head = '', tail = ''] = address.replace(/%.*/, '').split('::');
  const bytes = Buffer.alloc(16);
  const end = groupBytes(tail);
  bytes.set(groupBytes(head));
  bytes.set(end, 16 - end.length);
  return bytes;
}

/** The usual short spelling. */
export function addressText(bytes: Buffer): string {
  if (bytes.length === 4) return bytes.join('.');
  const groups = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new URL(`http://[${groups}]`).hostname.slice(1, -1);
}

/** IPv6 has many spellings for one address. */
export function sameAddress(a: string, b: string): boolean {
  if (a === b) return true;
  if (!a.includes(':') || !b.includes(':')) return false;
  const [left, right] = [addressBytes(a), addressBytes(b)];
  return left !== undefined && right !== undefined && left.equals(right);
}

export const isLoopback = (address: string): boolean => address.startsWith('127.') || address === '::1';

/** It leads to this machine, or to a neighbour such as a cloud's metadata server. */
export const isLocalAddress = (address: string): boolean =>
  isLoopback(address) || isLinkLocal(address) || /^(0\.[\d.]+|::|(.*\.)?localhost\.?)$/.test(address);

/** Those of every interface. It throws when no descriptor is left. */
export const ownAddresses = (): NetworkInterfaceInfo[] =>
  Object.values(networkInterfaces()).flatMap((all) => all ?? []);

/** Without loopback and link-local ones. */
export const routableAddresses = (): string[] =>
  ownAddresses().flatMap(({ address, internal, scopeid }) => (internal || scopeid ? [] : address));
