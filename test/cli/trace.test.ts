import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { traceCommand } from '../../src/cli/trace.ts';
import { web } from '../trace/world.ts';
import { captureOutput } from './status-api.ts';

// No cluster and no kubectl. Targets are addresses, so this machine's resolver is not asked.
beforeEach(() => {
  vi.stubEnv('PATH', '/nonexistent').stubEnv('KUBERNETES_SERVICE_HOST', '');
  onTestFinished(() => void vi.unstubAllEnvs());
});

test('what is reached is 0', async () => {
  const { port } = await web();
  const output = captureOutput();
  expect(await traceCommand([`http://127.0.0.1:${port}/`])).toBe(0);
  expect(output.stdout).toMatch(/\nOK +This machine reaches http:\S+, and the answer is 200\.\n$/);
});

test('what fails is 1, also as JSON', async () => {
  const output = captureOutput();
  expect(await traceCommand(['127.0.0.1:4', '--json'])).toBe(1);
  expect(JSON.parse(output.stdout)).toMatchObject({
    status: 'failing',
    ending: 'unreachable',
    summary: 'This machine cannot reach 127.0.0.1:4: connection refused.',
    steps: [{ kind: 'address', result: 'failed' }],
  });
});

test.each([
  ['u:secret@db.test:80'],
  ['u:secret@db.test:80/health'],
  ['u:secret@tcp(db.test:3306)/shop'],
  ['http://u:secret/1@db.test'],
  ['http:///u:secret@db.test'],
  ['postgres://u:secret@db.test'],
  ['postgres://db.test/shop?password=secret'],
  ['host=db.test password=secret'],
  ['shop/web-0', 'u:secret@db.test:80'],
  ['u:secret@db.test:80', 'shop/web-0'],
])('the password in %s is never repeated', async (...args) => {
  const output = captureOutput();
  const error = await traceCommand([...args, '--json']).catch(String);
  expect(JSON.parse(output.stdout).ending).toBe('cannot_tell');
  expect(JSON.stringify([error, output])).not.toContain('secret');
});

test.each([
  [[], /give POD and TARGET/],
  [['shop/job/web', '127.0.0.1:4'], /give it as web-0, pod\/web-0/],
  [['shop/Web 0', '127.0.0.1:4'], /POD is "Web 0"/],
  [['shop/web-0', '127.0.0.1:4'], /kubectl is not on the PATH/],
  [['127.0.0.1'], /needs a port number/],
  [['127.0.0.1:4', '--timeout=2'], /from 100ms to 30s/],
  [['127.0.0.1:4', '--image=x'], /needs a pod/],
  [['http://127.0.0.1:4', '--tls'], /give an https/],
  [['127.0.0.1:4', '--ca-file=package.json'], /holds no PEM certificate/],
])('%j is refused, and --json still prints JSON', async (args, why) => {
  const output = captureOutput();
  await expect(traceCommand([...args, '--json'])).rejects.toThrow(why);
  expect(JSON.parse(output.stdout)).toMatchObject({ status: 'unknown', error: expect.stringMatching(why) });
});
