import { openRecording } from '../recording/open.ts';
import { replay } from '../recording/replay.ts';
import { OperatorError } from '../util/errors.ts';
import { replayText } from '../views/replay-text.ts';
import { defineCommand } from './command-flags.ts';
import { asJson, EXIT, print, wantsColour } from './gate.ts';

const HELP = `Usage: pathprobe replay FILE [--json]

Diagnoses a recording again, offline: the findings at its end, and those that came and went before.
FILE comes from \`kubectl pathprobe record\`, or from an agent's /v1/recording. It may be gzip'd.

Flags:
  --json       Print the findings as JSON
  -h, --help   Show this help

Exit code: 0 no critical finding, 1 a critical finding (also one that ended), 2 the file cannot be read.
`;

const FLAGS = { json: { type: 'boolean' } } as const;
const SYNTAX = { options: FLAGS, allowPositionals: true } as const;

export const replayCommand = defineCommand('replay', HELP, SYNTAX, async ({ values, positionals }) => {
  const [file] = positionals;
  if (file === undefined || positionals.length > 1)
    throw new OperatorError('give one FILE. See pathprobe replay --help');
  const result = replay(await openRecording(file));
  await print(values.json ? asJson(result) : replayText(result, { colour: wantsColour() }));
  const isCritical = [...result.findings, ...result.ended].some(({ severity }) => severity === 'critical');
  return isCritical ? EXIT.critical : EXIT.healthy;
});
