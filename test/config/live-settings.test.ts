import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LiveSettings } from '../../src/config/live-settings.ts';
import { PATH_NAMES } from '../../src/registry.ts';

/** Settings in a directory that is laid out, and updated, as the kubelet does it for a ConfigMap. */
function mounted(first: string, flags: string[] = []) {
  vi.useFakeTimers();
  const directory = mkdtempSync(join(tmpdir(), 'pathprobe-'));
  const file = join(directory, 'settings.yaml');
  let versions = 0;
  function swap(text: string) {
    const version = `..${++versions}`;
    mkdirSync(join(directory, version));
    writeFileSync(join(directory, version, 'settings.yaml'), text);
    symlinkSync(version, join(directory, '..data_tmp'));
    renameSync(join(directory, '..data_tmp'), join(directory, '..data'));
  }
  swap(first);
  symlinkSync('..data/settings.yaml', file);

  const logs = [];
  const live = new LiveSettings(['--config', file, ...flags], {}, PATH_NAMES, (level, event, fields) =>
    logs.push({ level, event, ...fields }),
  );
  live.onChange = vi.fn();
  const polling = setInterval(() => live.poll(), 1000);
  onTestFinished(() => {
    clearInterval(polling);
    vi.useRealTimers();
    rmSync(directory, { recursive: true });
  });
  function change(text: string) {
    swap(text);
    vi.advanceTimersByTime(10_000);
  }
  return { live, logs, file, change };
}

test('a change to names is taken up, and what has not changed stays the same object', () => {
  const { live, logs, change } = mounted('dnsNames: [a.example]\nservices: ["a/b:80"]');
  const { settings } = live;
  const { services } = settings;
  change('dnsNames: [b.example]\nservices: ["a/b:80"]');
  expect(settings.dnsNames).toEqual(['b.example']);
  expect(settings.services).toBe(services);
  change('# only a comment more\ndnsNames: [b.example]\nservices: ["a/b:80"]');
  expect(logs).toMatchObject([{ event: 'settings_reloaded', changed: ['dnsNames'] }]);
  expect(live.onChange).toHaveBeenCalledTimes(1);
  expect(live.notices()).toEqual([]);
});

test('a bad change is refused whole, and once, until it is taken back', () => {
  const { live, logs, change } = mounted('dnsNames: [a.example]');
  change('dnsNames: [b.example]\ninterval: 5');
  expect(live.settings).toMatchObject({ dnsNames: ['a.example'], custom: [] });
  expect(logs).toMatchObject([{ level: 'warn', event: 'settings_rejected' }]);
  expect(live.notices()).toEqual([expect.stringMatching(/last good settings.*line 2: interval/)]);
  change('dnsNames: [a.example]');
  expect(logs.at(-1)).toMatchObject({ event: 'settings_reloaded', changed: [] });
  expect(live.notices()).toEqual([]);
});

const checkOf = (name: string, url: string) => `- {name: ${name}, type: http, url: "${url}"}\n`;

test('a bad check, Service or name fails alone at the start, and is named with no password', () => {
  const checks =
    checkOf('a', 'http://me:hunter2@a:99999') + checkOf('b', 'http://b') + checkOf('c', 'http://me:hunter2/');
  const { live, logs } = mounted(`custom:\n${checks}services: [shop/cart, "shop/web:80"]\ndnsNames: [a..b, b.example]`);
  expect(live.settings).toMatchObject({
    custom: [{ name: 'b' }],
    services: [{ name: 'web' }],
    dnsNames: ['b.example'],
  });
  expect(live.refused.map(({ name }) => name)).toEqual(['a', 'c', 'services[0]', 'dnsNames[0]']);
  expect(live.refused[0].problem).toContain('line 2: custom[0].url: the port 99999');
  expect(logs).toHaveLength(4);
  expect(JSON.stringify(logs)).not.toContain('hunter2');
});

test('a bad edit leaves the check as it was, and holds up no other', () => {
  const { live, change } = mounted(`custom:\n${checkOf('a', 'http://a')}`);
  change(`custom:\n${checkOf('a', 'http://a:0')}${checkOf('b', 'http://b')}`);
  expect(live.settings.custom.map(({ url }) => url).sort()).toEqual(['http://a/', 'http://b/']);
  expect(live.refused).toMatchObject([{ name: 'a' }]);
  change(`custom:\n${checkOf('b', 'http://b')}`);
  expect([live.settings.custom.length, live.refused]).toEqual([1, []]);
  expect(live.onChange).toHaveBeenCalledTimes(2);
});

test('a file that has gone is a bad change', () => {
  const { live, file } = mounted('dnsNames: [a.example]');
  rmSync(file);
  vi.advanceTimersByTime(10_000);
  expect(live.settings.dnsNames).toEqual(['a.example']);
  expect(live.problem).toContain('there is no such file');
});

test('a file that is caught empty, while it is written in place, takes no check away', () => {
  const { live, file } = mounted('dnsNames: [a.example]');
  writeFileSync(file, '');
  vi.advanceTimersByTime(1000);
  expect(live.settings.dnsNames).toEqual(['a.example']);
  writeFileSync(file, 'dnsNames: [b.example]');
  vi.advanceTimersByTime(2000);
  expect(live.settings.dnsNames).toEqual(['b.example']);
});

test('a setting that needs a restart says so, and holds up no other', () => {
  const { live, logs, change } = mounted('');
  change('interval: 1s\ndnsNames: [a.example]');
  expect(live.settings).toMatchObject({ interval: 25_000, dnsNames: ['a.example'] });
  expect(logs.at(-1)).toMatchObject({ event: 'settings_need_restart', keys: ['interval'] });
  expect(live.notices()).toEqual(['The change to interval takes effect when this agent restarts.']);
  change('dnsNames: [a.example]');
  expect(live.notices()).toEqual([]);
});

test('a flag still wins, and a reload can be asked for', () => {
  const { live, file } = mounted('', ['--dns-names=flag.example']);
  writeFileSync(file, 'dnsNames: [a.example]\ncommands: ssh');
  live.reload();
  expect(live.settings).toMatchObject({ dnsNames: ['flag.example'], commands: 'ssh' });
});
