import { unescape } from 'node:querystring';
import type { Endpoint } from '../model/address.ts';
import type { Outcome, Probe } from '../model/check.ts';
import { attempt } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import { failure } from './failure.ts';
import { exchangeHttp } from './http-exchange.ts';
import { trustFor } from './trust.ts';

function basicAuth({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}

/** Connects to `server`, and speaks to it as the URL's host. A redirect is a status like any other. */
export function probeHttp(
  server: Endpoint,
  probe: Extract<Probe, { kind: 'http' }>,
  context: ProbeContext,
): Promise<Outcome> {
  const { expectStatus, caFile } = probe;
  return attempt((current) => {
    const url = new URL(probe.url);
    exchangeHttp(
      current,
      server,
      context,
      {
        host: url.host,
        path: url.pathname + url.search,
        tls:
          url.protocol === 'https:'
            ? { name: url.hostname.replace(/^\[|[\].]$/g, ''), context: trustFor(caFile) }
            : undefined,
        authorization: () => basicAuth(url),
      },
      ({ status }) => {
        if (expectStatus.length > 0 ? expectStatus.includes(status) : status < 300) current.succeed();
        else
          current.fail(
            failure('http_status', `answered ${status}, not ${expectStatus.join(' or ') || '2xx'}`, { status }),
          );
      },
    );
  });
}
