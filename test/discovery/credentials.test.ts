import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import { fileCredentials } from '../../src/discovery/credentials.ts';

it('follows its files, and keeps the last good ones while they are missing or half written', () => {
  const dir = mkdtempSync(join(tmpdir(), 'credentials-'));
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => {
    vi.useRealTimers();
    rmSync(dir, { recursive: true });
  });
  const [caFile, tokenFile] = [join(dir, 'ca.crt'), join(dir, 'token')];
  const credentials = fileCredentials({ caFile, tokenFile });
  const write = (ca, token) => {
    writeFileSync(caFile, ca);
    writeFileSync(tokenFile, token);
    vi.advanceTimersByTime(2000);
  };
  const newCa = () => selfSignedCertificate({ names: ['api.test'] }).cert;
  expect(credentials.token()).toBeUndefined();

  write(newCa(), 'one\n');
  const context = credentials.secureContext();
  expect(credentials.token()).toBe('one');

  write(newCa().slice(0, 100), '');
  expect(credentials.token()).toBe('one');
  expect(credentials.secureContext()).toBe(context);

  write(newCa(), 'two');
  expect(credentials.token()).toBe('two');
  expect(credentials.secureContext()).not.toBe(context);
});
