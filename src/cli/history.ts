import { narrowHistory } from '../history/narrow.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { clusterHistoryText } from '../views/history-text.ts';
import { defineCommand } from './command-flags.ts';
import { CONNECTION_FLAGS, CONNECTION_HELP, teamNamespace, withAgentPods } from './connection.ts';
import { asJson, durationFlag, print, wantsColour } from './gate.ts';
import { fetchHistory } from './fetch-reports.ts';

const HELP = `Usage: kubectl pathprobe history [flags]

Lists the cluster's earlier findings, and the outages that were too short for one, each with its start and end.
The agents hand this history on to each other, so it outlasts a rollout.

Flags:
  -n, --namespace NAME   Only that namespace's findings, and the cluster's critical ones
  --since DURATION       Only what went on in this last stretch (30m, 2h, 1h30m)
  --json                 Print the history as JSON
${CONNECTION_HELP}
  -h, --help             Show this help

Exit code: 0, or 2 if no agent answers. It needs the same permissions as status.

Example:
  kubectl pathprobe history -n shop --since 2h
`;

const FLAGS = { json: { type: 'boolean', default: false }, since: { type: 'string' }, ...CONNECTION_FLAGS } as const;

export const historyCommand = defineCommand('history', HELP, { options: FLAGS }, async ({ values }) => {
  // As with kubectl, 0 sets no limit.
  const sinceMs = durationFlag('--since', values.since) || undefined;
  const history = await withAgentPods(values, async (pods, kubectl) => {
    const namespace = await teamNamespace(values, pods, kubectl);
    return narrowHistory(await fetchHistory(pods), { namespace, sinceMs });
  }).catch((error: unknown) => {
    throw new OperatorError(plain(messageOf(error), 1500));
  });
  await print(values.json ? asJson(history) : clusterHistoryText(history, { colour: wantsColour() }));
  return 0;
});
