// Writes /proc and /sys as a little-endian Linux does.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { addressBytes } from '../../src/net/ip.ts';

export function fakeRoot(files: Record<string, string> = {}) {
  const root = mkdtempSync(join(tmpdir(), 'pathprobe-facts-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (more: Record<string, string>) => {
    for (const [name, text] of Object.entries(more)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
  };
  write(files);
  return { root, write };
}

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
const word = (bytes: Buffer) => bytes.reverse().toString('hex').toUpperCase();

export function routeLine(prefix: string, device: string, { via = '', metric = 0, flags = 1 } = {}): string {
  const [address = '', length] = prefix.split('/');
  const destination = addressBytes(address)!;
  if (destination.length === 16) {
    const gateway = addressBytes(via || '::')!.toString('hex');
    return `${destination.toString('hex')} ${hex(Number(length), 2)} ${hex(0, 32)} 00 ${gateway} ${hex(metric, 8)} 00000001 00000000 ${hex(flags, 8)} ${device.padStart(8)}\n`;
  }
  const mask = word(Buffer.from(hex(2 ** 32 - 2 ** (32 - Number(length)), 8), 'hex'));
  return `${[device, word(destination), word(addressBytes(via || '0.0.0.0')!), hex(flags, 4), 0, 0, metric | 0, mask, 0, 0, 0].join('\t').padEnd(127)}\n`;
}

export const counterLine = (name: string, received: number, sent: number, errors = 0, dropped = 0): string =>
  `${name.padStart(6)}: 9999 ${received} ${errors} ${dropped} 0 0 0 0 9999 ${sent} ${errors} 0 0 0 0 0\n`;

export const socketLine = (address: string, port: number): string =>
  ` 1234: ${address}:${hex(port, 4).toUpperCase()} ${'0'.repeat(address.length)}:0000 07 00000000:00000000 00:00000000 00000000     0        0 5678 2\n`;
