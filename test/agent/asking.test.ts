import { createServer } from 'node:http';
import { expect, test, vi } from 'vitest';
import { agentClient, type AskAgent } from '../../src/agent/agent-client.ts';
import { Sibling } from '../../src/agent/sibling.ts';
import { listen, tcpReplier } from '../support/listeners.ts';

const question = { route: '/', timeoutMs: 30_000, maxBytes: 4096, read: (json: unknown) => json };

test.each([
  ['too many objects', 200, `[${'{},'.repeat(100)}{}]`, 'too many parts'],
  ['too many items', 200, `[${'0,'.repeat(1000)}0]`, 'too many parts'],
  ['too many bytes, all in one read', 200, `"${'x'.repeat(5000)}"`, 'larger than 4096 bytes'],
  ['good JSON and a bad status', 500, '{}', 'HTTP 500'],
])('an answer with %s is refused', async (_name, status, body, why) => {
  const endpoint = await listen(createServer((_request, response) => response.writeHead(status).end(body)));
  await expect(agentClient(() => undefined)([endpoint], question)).rejects.toThrow(why);
});

test('a question ends with a reset, so that no TIME_WAIT is left', async () => {
  const errors: unknown[] = [];
  const endpoint = await tcpReplier((_request, socket) => {
    socket.on('error', ({ code }: NodeJS.ErrnoException) => errors.push(code));
    socket.write('HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}');
  });
  expect(await agentClient(() => undefined)([endpoint], question)).toEqual({});
  await vi.waitFor(() => expect(errors).toEqual(['ECONNRESET']));
});

test('a reader does not wait out a sibling that failed last time', async () => {
  const answers = [() => Promise.reject(new Error('no answer')), () => new Promise(() => {})];
  const ask = (() => answers.shift()!()) as AskAgent;
  const agent = {
    node: 'n1',
    zone: '',
    variant: 'pod' as const,
    instance: 'one',
    addresses: [],
    echoPort: 1,
    httpPort: 1,
    ready: true,
    terminating: false,
  };
  const sibling = new Sibling('pod', ask, () => agent);
  await sibling.refreshForReader(0);
  await sibling.refreshForReader(0);
  expect(answers).toEqual([]);
  expect(sibling.problem).toBe('no answer');
});
