import type { FailureDetails } from '../../../model/check.ts';
import { plain } from '../../../util/text.ts';
import { untriedSizes } from '../../mesh/hung-requests.ts';
import { isAtApiServers, readyz, serverLogs, severityOf, whichServers } from './servers.ts';
import { unlessUnplaced } from './unplaced.ts';
import type { Cause } from '../../../engine/explain/cause.ts';
import { FAILURE } from '../../../engine/localise/failure-kinds.ts';

/** The `/readyz` checks that fail while a server stops or starts. */
const RESTART_CHECKS = /shutdown|poststarthook|informer-sync|autoregister/;

export default {
  name: 'api_server_not_ready',
  layer: 'api',
  breaks: 'api',
  traceSymptoms: ['api_answer'],
  staysPerNode: true,
  explain(fault, evidence) {
    if (!isAtApiServers(fault) || !(fault.failureKinds & FAILURE.serverError)) return undefined;
    const { who, ...place } = whichServers(fault, evidence);
    const check = fault.failing.find(({ failure }) => failure?.details) ?? fault.failing[0];
    const details = check.failure?.details ?? {};
    const isRestart = details.failedChecks?.some((name) => RESTART_CHECKS.test(name)) ?? false;
    const explanation = {
      ...place,
      ...severityOf(fault, evidence, isRestart),
      // Only a server that is itself seen to be sick counts: thousands of workers would otherwise list anew at once.
      listAnew: fault.failing.some(({ path }) => path === 'api_endpoint'),
      awaits: untriedSizes(fault, evidence),
      summary: `${who} accepts connections but ${whatItSays(details)}.`,
      next: [readyz(check), ...serverLogs(check, evidence)],
    };
    return unlessUnplaced(explanation, fault, evidence);
  },
} satisfies Cause;

function whatItSays({ failedChecks, status }: FailureDetails): string {
  if (failedChecks)
    return `is not ready (failed: ${plain(failedChecks.join(', '), 80)}), so a balancer that checks only TCP would still feed it`;
  if (status === 401) return "answers 401 to this service account's token: its signing keys or its clock may be wrong";
  return status ? `answers ${status} to a health check` : 'does not answer that it is ready';
}
