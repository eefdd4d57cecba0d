// Makes FAULT.json.gz in this folder from the lab's FOLDER/FAULT.NODE.json, with the frames of the last incident alone.
//
//   npx tsx test/recordings/pack.ts FOLDER FAULT NODE...
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { openRecording } from '../../src/recording/open.ts';
import { replay } from '../../src/recording/replay.ts';
import { documentPieces, writeCluster, writeFrame } from '../../src/recording/write.ts';

const [folder, fault, ...nodes] = process.argv.slice(2);
if (nodes.length === 0) throw new Error('Usage: pack.ts FOLDER FAULT NODE...');
const files = await Promise.all(nodes.map((node) => openRecording(join(folder, `${fault}.${node}.json`))));
const whole = files.flatMap(({ recordings }) => recordings);

const timeOf = ({ evidence }) => evidence.wallClock;
const labels = (findings) => findings.map(({ cause, subject }) => `${cause} ${subject}`);
const findingsOf = (recordings) => labels(replay({ recordings, missing: [] }).findings).join('; ');

/** From each node's last calm frame before `from`, or as near to one as there is. */
const between = (from, until) =>
  whole.map((recording) => {
    const frames = recording.frames.filter((frame) => timeOf(frame) <= until);
    const before = frames.findLastIndex((frame) => timeOf(frame) < from && frame.tracked.length === 0);
    return { ...recording, frames: frames.slice(Math.max(before, 0)) };
  });

// An incident that is over is cut off before any node clears it, so that its findings are active at the end.
const { findings, ended } = replay({ recordings: whole, missing: [] });
const last = findings.length > 0 ? findings : ended.slice(0, 1);
if (last.length === 0) throw new Error('these recordings hold no finding');
const since = Math.min(...last.map((finding) => Date.parse(finding.since)));
const until = findings.length > 0 ? Infinity : (since + Date.parse(ended[0].end)) / 2;

// Flapping needs the earlier outages too, so it goes back until the findings are the same.
const expected = findingsOf(between(0, until));
let from = since;
while (findingsOf(between(from, until)) !== expected) from -= 10_000;

const documents = between(from, until).map(({ frames, ...header }) => {
  const parts = frames.map((frame) => writeFrame(frame).parts);
  return JSON.parse([...documentPieces(header, parts)].join(''));
});
const bytes = gzipSync(writeCluster(documents, []), { level: 9 });
writeFileSync(new URL(`${fault}.json.gz`, import.meta.url), bytes);
console.log(`${fault}.json.gz, ${bytes.length} bytes: ${expected}`);
