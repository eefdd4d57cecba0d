import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { clusterHistoryText } from '../views/history-text.ts';
import { defineCommand } from './command-flags.ts';
import { CONNECTION_FLAGS, CONNECTION_HELP, withAgentPods } from './connection.ts';
import { asJson, print, wantsColour } from './gate.ts';
import { fetchHistory } from './fetch-reports.ts';

const HELP = `Usage: kubectl pathprobe history [flags]

Lists the cluster's earlier findings, and the outages that were too short for one, each with its start and end.
The agents hand this history on to each other, so it outlasts a rollout.

Flags:
  --json                 Print the history as JSON
  -n, --namespace NAME   A team's namespace. That of the agents stands for the whole cluster
${CONNECTION_HELP}
  -h, --help             Show this help

Exit code: 0, or 2 if no agent answers. It needs the same permissions as status.
`;

const FLAGS = { json: { type: 'boolean', default: false }, ...CONNECTION_FLAGS } as const;

export const historyCommand = defineCommand('history', HELP, { options: FLAGS }, async ({ values }) => {
  const history = await withAgentPods(values, fetchHistory).catch((error: unknown) => {
    throw new OperatorError(plain(messageOf(error), 1500));
  });
  await print(values.json ? asJson(history) : clusterHistoryText(history, { colour: wantsColour() }));
  return 0;
});
