import { hostPort, type Endpoint } from '../../model/address.ts';
import type { Failure, Outcome } from '../../model/check.ts';
import { attempt } from '../../net/attempt.ts';
import type { ProbeContext } from '../../net/context.ts';
import { failure } from '../../net/failure.ts';
import { exchangeHttp, type ProbeRequest } from '../../net/http-probe.ts';
import { apiTrust } from '../../net/tls.ts';
import { listOf } from '../../util/text.ts';

const HINTS: Partial<Record<number, string>> = {
  401: ': the token was not accepted',
  403: ': this service account may not read it',
  429: ': the API server is shedding load',
};

/** Whole names only, and no more of them than a failure's message holds. */
export function failedChecks(body: string): string[] {
  const names: string[] = [];
  let room = 200;
  for (const [, name = ''] of body.matchAll(/^\[-\]([\w./:-]{1,100}) failed/gm)) {
    room -= name.length + 1;
    if (room < 0) break;
    names.push(name);
  }
  return names;
}

function refusal(path: string, status: number, body: Buffer[]): Failure {
  const failed = status >= 500 ? failedChecks(Buffer.concat(body).toString('latin1')) : [];
  if (failed.length > 0) return failure('not_ready', `not ready: ${listOf(failed)} failed`, { failedChecks: failed });
  return failure('http_status', `${path} answered ${status}${HINTS[status] ?? ''}`, { status });
}

/** A request to an API server, with the agent's own token. */
export const apiRequest = (server: Endpoint, path: string, { credentials }: ProbeContext): ProbeRequest => ({
  host: hostPort(server),
  path,
  tls: apiTrust(credentials),
  endsWithReset: true,
  authorization: () => {
    const token = credentials.token();
    return token ? `Bearer ${token}` : undefined;
  },
});

export function probeReadyz(server: Endpoint, context: ProbeContext, path = '/readyz'): Promise<Outcome> {
  return attempt((current) =>
    exchangeHttp(current, server, context, apiRequest(server, path, context), ({ status, body, certificateExpiry }) => {
      if (status === 200) current.succeed({ certificateExpiry });
      else current.fail(refusal(path, status, body));
    }),
  );
}
