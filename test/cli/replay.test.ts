import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { replayCommand } from '../../src/cli/replay.ts';
import { MOST } from '../../src/recording/format.ts';
import { writeCluster } from '../../src/recording/write.ts';
import { OperatorError } from '../../src/util/errors.ts';
import { calmDocument } from '../recording/samples.ts';
import { documentOf, withFault } from '../recording/simulated.ts';
import { captureOutput } from './status-api.ts';

const folder = mkdtempSync(join(tmpdir(), 'replay-'));
afterAll(() => rmSync(folder, { recursive: true }));

let during, after;
beforeAll(() =>
  withFault('node-cut-off', async ({ world, home, hosts, mend }) => {
    during = JSON.stringify(documentOf(home.agents.host));
    mend();
    await world.clock.advance(30_000);
    after = writeCluster(hosts.map(documentOf), [{ node: 'w9', why: 'no route to host' }]);
  }),
);

async function replayed(content, ...flags) {
  const file = join(folder, 'file');
  writeFileSync(file, content);
  const output = captureOutput();
  return { code: await replayCommand([file, ...flags]), ...output };
}

function edited(edit) {
  const document = calmDocument();
  edit(document);
  return JSON.stringify(document);
}

test('a calm recording is 0', async () => {
  const stdout = expect.stringMatching(/^OK +recording of node w0.*2 frames/s);
  expect(await replayed(JSON.stringify(calmDocument()))).toMatchObject({ code: 0, stdout });
});

test('a critical finding is 1', async () => {
  const stdout = expect.stringMatching(/^FAILING.*CRITICAL +node_unreachable: node/s);
  expect(await replayed(during)).toMatchObject({ code: 1, stdout });
});

test('so is one that has ended, which is given once for the cluster, with its times', async () => {
  const { code, stdout } = await replayed(after);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^OK.*EARLIER FINDINGS.*node_unreachable.*UTC to .*w9 gave no recording: no route to host/s);
  expect(stdout.match(/CRITICAL/g)).toHaveLength(1);
});

const pretty = (text) => JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n');
test.each([
  ['with a BOM and CRLF', (text) => `\ufeff${pretty(text)}`],
  ['as UTF-16', (text) => Buffer.from(`\ufeff${pretty(text)}`, 'utf16le')],
  ["gzip'd", gzipSync],
])('it opens a file saved %s', async (_, save) => {
  expect(JSON.parse((await replayed(save(during), '--json')).stdout).findings[0].cause).toBe('node_unreachable');
});

test('text stays text', async () => {
  const { stdout } = await replayed(edited((document) => (document.node = 'w\x1b[2J\n0')));
  expect(stdout).toContain('node w?[2J 0');
});

test.each([
  ['is empty', () => '', 'is empty'],
  ['is something else', () => '{"version":1,"findings":[]}', 'is not a pathprobe recording'],
  ['is no JSON', () => '<html>', 'is not a pathprobe recording'],
  ['is newer', () => edited((document) => (document.version = 2)), 'format version 2.*newer pathprobe'],
  ['is cut short', () => during.slice(0, 5000), 'is cut short'],
  ['is a cut gzip', () => gzipSync(during).subarray(0, 500), 'is cut short'],
  ['is too large', () => Buffer.alloc(MOST.fileBytes + 1), 'at most 64 MiB'],
  ['unpacks to too much', () => gzipSync(Buffer.alloc(MOST.fileBytes + 1), { level: 1 }), 'at most 64 MiB'],
  ['has no frames', () => edited((document) => (document.frames = [])), 'has no frames'],
  ['has too many frames', () => edited((document) => (document.frames = Array(101).fill({}))), 'more than 100'],
  ['has too many probes', () => edited(({ frames }) => (frames[0].probes[0] = ['.', Array(81).fill(1)])), 'than 80'],
  ['lacks its first frame', () => edited(({ frames }) => frames.shift()), 'frames.0: the first frame needs'],
  ['has an impossible time', () => edited(({ frames }) => (frames[1].wallClock = 1e99)), 'frames.1.wallClock'],
])('a file that %s is refused', async (_, content, message) => {
  const error = await replayed(content()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OperatorError);
  expect(error.message).toMatch(new RegExp(message));
});
