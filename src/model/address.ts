import type { Family } from './terms.ts';

export interface Endpoint {
  address: string;
  port: number;
}

/** `bits` is the length of the prefix. */
export interface Subnet {
  address: string;
  bits: number;
}

export const familyOf = (address: string): Family => (address.includes(':') ? 'ipv6' : 'ipv4');

export const isLinkLocal = (address: string): boolean => /^(169\.254\.|fe[89ab].:)/.test(address);

export const familyName = (family: Family): string => (family === 'ipv4' ? 'IPv4' : 'IPv6');

/** `10.0.0.1:443` or `[fd00::1]:443`. */
export const hostPort = ({ address, port }: Endpoint): string =>
  address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;
