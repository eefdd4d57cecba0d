import type { Replay } from '../model/replay.ts';
import { listOf } from '../util/text.ts';
import { endedBlocks, verdictBlocks } from './findings-text.ts';
import { painter, paragraphs, wrap, type TextOptions } from './terminal.ts';
import { clock, count, safe } from './words.ts';

export function replayText(replay: Replay, options: TextOptions = {}): string {
  const { nodes, ended, missing } = replay;
  const paint = painter(options);
  const whose = nodes.length === 1 ? `node ${safe(nodes[0]?.node ?? '')}` : count(nodes.length, 'node');
  return paragraphs([
    ...verdictBlocks(`recording of ${whose}, at its end`, replay, paint),
    ended.length > 0 ? [paint('bold', 'EARLIER FINDINGS, newest first')] : [],
    ...endedBlocks(ended, paint),
    [
      paint('bold', 'RECORDED'),
      ...nodes.flatMap(nodeLines),
      ...missing.flatMap(({ node, why }) => wrap(`${safe(node)} gave no recording: ${safe(why)}`, '  ')),
    ],
  ]);
}

function nodeLines(recorded: Replay['nodes'][number]): string[] {
  const { node, variant, agentVersion, frames, from, to, dropped, notReproduced } = recorded;
  const notes = [];
  if (dropped.frames > 0) notes.push(`The agent dropped ${count(dropped.frames, 'frame')} to stay within its bounds.`);
  if (dropped.observations > 0)
    notes.push(`The agent left ${count(dropped.observations, 'observation')} out of frames that were too large.`);
  if (notReproduced.length > 0)
    notes.push(`The agent also raised ${listOf(notReproduced.map(safe))}, which this replay does not.`);
  const agent = `${safe(node)} (${variant} agent ${safe(agentVersion)})`;
  return [
    ...wrap(`${agent}: ${count(frames, 'frame')}, ${clock(from)} to ${clock(to)}`, '  '),
    ...notes.flatMap((note) => wrap(note, '    ')),
  ];
}
