import { unescape } from 'node:querystring';
import type { Endpoint } from '../../model/address.ts';
import type { Failure, Outcome } from '../../model/check.ts';
import type { HttpMethod } from '../../model/settings.ts';
import { attempt } from '../../net/attempt.ts';
import type { ProbeContext } from '../../net/context.ts';
import { failure } from '../../net/failure.ts';
import {
  exchangeHttp,
  inEitherVersion,
  MAX_BODY_BYTES,
  type HttpResponse,
  type ProbeRequest,
} from '../../net/http-probe.ts';
import { trustFor } from '../../net/tls.ts';
import { plain } from '../../util/text.ts';

export interface HttpProbe {
  kind: 'http';
  url: string;
  method?: HttpMethod;
  /** By their names in lower case. The values may be secrets. */
  headers?: Record<string, string>;
  /** If empty, any 2xx will do. */
  expectStatus: number[];
  /** The body must contain it. */
  expectText?: string;
  caFile: string | undefined;
}

function basicAuth({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}

/** No message quotes the body, which may repeat the request's headers. */
function faultIn({ status, body }: HttpResponse, { expectStatus, expectText }: HttpProbe): Failure | undefined {
  const isExpected = expectStatus.length > 0 ? expectStatus.includes(status) : status < 300;
  if (!isExpected)
    return failure('http_status', `answered ${status}, not ${expectStatus.join(' or ') || '2xx'}`, { status });
  if (expectText === undefined) return undefined;
  const bytes = Buffer.concat(body).subarray(0, MAX_BODY_BYTES);
  if (bytes.includes(expectText)) return undefined;
  const searched = bytes.length < MAX_BODY_BYTES ? 'the body' : `the first ${MAX_BODY_BYTES / 1024} KiB of the body`;
  return failure('wrong_answer', `answered ${status}, but "${plain(expectText, 80)}" is not in ${searched}`);
}

/** A short body of a stated length must arrive whole. Any other may have no end, and is read only for `expectText`. */
function isEnough(response: HttpResponse, probe: HttpProbe): boolean {
  if (response.length !== undefined && response.length <= MAX_BODY_BYTES) return false;
  return faultIn(response, probe)?.reason !== 'wrong_answer';
}

/**
 * Connects to `server`, and speaks to it as the URL's host, or as that of a Host header. A redirect is a status like
 * any other.
 */
export const probeHttp = (server: Endpoint, probe: HttpProbe, context: ProbeContext): Promise<Outcome> =>
  inEitherVersion((http2) => ask(server, probe, context, http2));

function ask(
  server: Endpoint,
  probe: HttpProbe,
  context: ProbeContext,
  http2: ProbeRequest['http2'],
): Promise<Outcome> {
  const { method, headers, caFile } = probe;
  return attempt((current) => {
    const url = new URL(probe.url);
    const { hostname } = headers?.host ? new URL(`https://${headers.host}`) : url;
    exchangeHttp(
      current,
      server,
      context,
      {
        host: url.host,
        path: url.pathname + url.search,
        method,
        headers,
        tls:
          url.protocol === 'https:'
            ? { name: hostname.replace(/^\[|[\].]$/g, ''), context: trustFor(caFile) }
            : undefined,
        authorization: () => basicAuth(url),
        http2,
        decodes: probe.expectText !== undefined,
        isEnough: (response) => isEnough(response, probe),
      },
      (response) => {
        const fault = faultIn(response, probe);
        if (fault) current.fail(fault);
        else current.succeed();
      },
    );
  });
}
