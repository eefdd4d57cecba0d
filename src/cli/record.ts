import { existsSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { MOST } from '../recording/format.ts';
import { writeCluster } from '../recording/write.ts';
import { codeOf, messageOf, OperatorError } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { plain, shellWord } from '../util/text.ts';
import { count } from '../views/words.ts';
import type { AgentPods } from './agent-pods.ts';
import { defineCommand } from './command-flags.ts';
import { CONNECTION_FLAGS, CONNECTION_HELP, nodeName, withAgentPods } from './connection.ts';
import { print } from './gate.ts';
import { chooseNodes, collect } from './record-collect.ts';

const HELP = `Usage: pathprobe record [NODE...] [flags]
       kubectl pathprobe record [NODE...] [flags]

Collects the agents' evidence of the last five minutes, and around their latest findings, into one
file to attach to a ticket. \`pathprobe replay FILE\` reads it. Without NODE, it takes up to ${MOST.nodes} nodes,
first those that findings name. The file holds names, addresses and routes, and no secrets.

Flags:
  -o, --output FILE      The file to create, gzip'd if it ends in .gz, or - for standard output
                         (default: pathprobe-recording-TIME.json.gz)
  -n, --namespace NAME   The same as --agent-namespace, since a recording is of whole nodes
${CONNECTION_HELP}
  -h, --help             Show this help

Exit code: 0 at least one node was recorded, 2 none was.
In the agents' namespace you need to list pods and to get pods/proxy or create pods/portforward.

Examples:
  kubectl pathprobe record
  kubectl pathprobe record worker-3 worker-4 -o incident.json.gz
`;

const FLAGS = { ...CONNECTION_FLAGS, output: { type: 'string', short: 'o' } } as const;
const SYNTAX = { options: FLAGS, allowPositionals: true } as const;

const say = (line: string): boolean => process.stderr.write(`${line}\n`);
const defaultName = (): string => `pathprobe-recording-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.json.gz`;

export const recordCommand = defineCommand('record', HELP, SYNTAX, async ({ values, positionals }) => {
  const named = distinct(positionals.map(nodeName));
  if (named.length > MOST.nodes) throw new OperatorError(`give at most ${MOST.nodes} nodes for one file`);
  const file = values.output ?? defaultName();
  if (file !== '-' && existsSync(file))
    throw new OperatorError(`${plain(file)} exists already. Remove it, or give another name with -o`);

  const { recordings, missing } = await withAgentPods(values, (pods) => record(pods, named));
  for (const { node, why } of missing) say(`${node} gave no recording: ${why}`);
  if (recordings.length === 0) throw new OperatorError('no node gave a recording, so nothing was written');
  const text = writeCluster(recordings, missing);
  if (file === '-') {
    await print(text);
    return 0;
  }
  save(file, text);
  say(`Recorded ${count(recordings.length, 'node')}. To see the findings: pathprobe replay ${shellWord(file)}`);
  return 0;
});

async function record(pods: AgentPods, named: string[]): ReturnType<typeof collect> {
  try {
    const listed = await pods.list();
    if (named.length > 0) return await collect(pods, listed, { nodes: named, suspects: named });
    const { nodes, suspects, total } = await chooseNodes(pods, listed);
    if (total > nodes.length) say(`Taking ${nodes.length} of ${total} nodes. To record others, name them.`);
    return await collect(pods, listed, { nodes, suspects });
  } catch (error) {
    throw new OperatorError(plain(messageOf(error), 1500));
  }
}

function save(file: string, text: string): void {
  try {
    writeFileSync(file, file.endsWith('.gz') ? gzipSync(text) : text, { flag: 'wx' });
  } catch (error) {
    throw new OperatorError(`cannot write ${plain(file)} (${codeOf(error)})`);
  }
}
