import { expect, onTestFinished, test } from 'vitest';
import { ask, sampleApi, serve } from './http-support.ts';

test.each([
  ['gzip', 'gzip'],
  ['zstd, GZIP;q=0.5', 'gzip'],
  ['gzip; q=0', null],
  ['identity', null],
])('/metrics with Accept-Encoding: %s', async (accepted, encoding) => {
  const text = await sampleApi().metrics();
  const { port, close } = await serve({ metrics: () => text });
  onTestFinished(close);
  const plain = await ask(port, '/metrics');
  const response = await fetch(`http://127.0.0.1:${port}/metrics`, { headers: { 'accept-encoding': accepted } });
  expect(plain.headers['content-encoding']).toBeUndefined();
  expect(response.headers.get('content-encoding')).toBe(encoding);
  expect(await response.text()).toBe(text);
  if (encoding) expect(Number(response.headers.get('content-length'))).toBeLessThan(plain.body.length / 3);
});

test('a recording is compressed too', async () => {
  const { port, close } = await serve({ recording: () => Buffer.from('{"frames":[]}') });
  onTestFinished(close);
  const response = await fetch(`http://127.0.0.1:${port}/v1/recording`, { headers: { 'accept-encoding': 'gzip' } });
  expect([response.headers.get('content-encoding'), await response.json()]).toEqual(['gzip', { frames: [] }]);
});
