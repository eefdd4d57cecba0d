import { formatDuration, parseDuration } from '../config/duration.ts';
import type { Status } from '../model/terms.ts';
import { ownNameSettings } from '../net/name-settings.ts';
import { certificatesIn } from '../net/ca-file.ts';
import type { TraceResult } from '../trace/result.ts';
import { trace } from '../trace/trace.ts';
import { type WalkPlan, readPlan, TIMEOUT_MS } from '../trace/walk-format.ts';
import { walk } from '../trace/walk.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { traceText } from '../views/trace-text.ts';
import { defineCommand, type ParsedFlags } from './command-flags.ts';
import { CONNECTION_FLAGS, CONNECTION_HELP, withAgentPods, readFileOf } from './connection.ts';
import { asJson, EXIT, print, wantsColour } from './gate.ts';
import { locateHere } from './trace-here.ts';
import { locateInPod } from './trace-in-pod.ts';

const HELP = `Usage: kubectl pathprobe trace [-n NAMESPACE] POD TARGET [flags]
       pathprobe trace TARGET [flags]

Walks the way to TARGET as an application would, and says in one sentence why it fails.
With a pod, it runs in that pod's network, as an ephemeral container that stays listed in the pod.
Without one, it runs right here.

POD is web-0, pod/web-0 or shop/web-0; or deploy/web, sts/db or ds/logs for one of its ready pods.

TARGET is one of:
  shop/cart:80, svc/cart:http   a Service; the port may be left out if it has only one
  ingress/web, httproute/web    an Ingress or a route, hop by hop; its host or URL does the same
  db.example.com:5432, cart:80  a host and a TCP port
  https://cart.shop/health      a URL, to which it sends GET requests

Flags:
  -n, --namespace NAME   The pod's namespace, or without a pod the target's (default: the context's)
  --tls                  Make a TLS handshake, as an https URL does
  --ca-file FILE         Trust these certificates, and not the public ones
  --insecure             Do not verify the certificate
  --timeout DURATION     For each lookup and connect; an answer may take 2.5 times that (default: 2s)
  --image IMAGE          The image of the container (default: that of the agents)
  --force                Start even if the pod may lack the memory for it, or the image's pull secret
  --json                 Print the result as JSON
${CONNECTION_HELP}
  -h, --help             Show this help

Exit code: 0 it is reached (warnings included), 1 it fails, 2 cannot tell.
You need the role pathprobe-trace in the pod's namespace, and either pathprobe-view or --image.
Whatever else you may not read is listed as not checked.

Examples:
  kubectl pathprobe trace -n shop web-0 svc/cart
  kubectl pathprobe trace -n shop deploy/web ingress/storefront
  kubectl pathprobe trace shop/web-0 https://pay.example.com/health
  pathprobe trace db.example.com:5432
`;

const FLAGS = {
  tls: { type: 'boolean', default: false },
  'ca-file': { type: 'string' },
  insecure: { type: 'boolean', default: false },
  timeout: { type: 'string' },
  image: { type: 'string' },
  force: { type: 'boolean', default: false },
  json: { type: 'boolean', default: false },
  // How the plugin tells its container what to measure.
  plan: { type: 'string' },
  ...CONNECTION_FLAGS,
} as const;
const SYNTAX = { options: FLAGS, allowPositionals: true } as const;

type Flags = ParsedFlags<typeof SYNTAX>;

const EXIT_CODES: Record<Status, number> = {
  ok: EXIT.healthy,
  warning: EXIT.healthy,
  failing: EXIT.critical,
  unknown: EXIT.cannotTell,
};
/** The certificates travel in the pod's spec. */
const MOST_CA_BYTES = 32_768;

function parseTimeout(text: string | undefined): number {
  const { least, usual, most } = TIMEOUT_MS;
  const ms = text === undefined ? usual : parseDuration(text);
  if (ms !== undefined && ms >= least && ms <= most) return ms;
  const range = `${formatDuration(least)} to ${formatDuration(most)}`;
  throw new OperatorError(`--timeout is "${plain(text ?? '')}"; it must be a duration from ${range}`);
}

/** The certificates alone, since a PEM file may also hold a key. */
function readCertificates(file: string, inPod: boolean): string {
  const certificates = certificatesIn(readFileOf('--ca-file', file), plain(file));
  if (inPod && certificates.length > MOST_CA_BYTES)
    throw new OperatorError(`--ca-file: ${plain(file)} is too large for a pod's spec; give only the CA that is needed`);
  return certificates;
}

function tlsOf({ values, positionals }: Flags): WalkPlan['tls'] {
  const { tls, insecure, 'ca-file': caFile } = values;
  const target = positionals.at(-1) ?? '';
  if (!tls && !insecure && caFile === undefined && !/^https:\/\//i.test(target)) return undefined;
  if (/^http:\/\//i.test(target))
    throw new OperatorError('--tls, --ca-file and --insecure do not go with http://; give an https:// URL');
  return { insecure, ca: caFile === undefined ? undefined : readCertificates(caFile, positionals.length > 1) };
}

function traceAsAsked(flags: Flags): Promise<TraceResult> {
  const { values, positionals } = flags;
  const [first, second, ...more] = positionals;
  if (first === undefined || more.length > 0)
    throw new OperatorError('give POD and TARGET, or TARGET alone. See pathprobe trace --help');
  if (second === undefined && values.image !== undefined)
    throw new OperatorError('--image needs a pod to run in: give POD before TARGET');
  const settings = { tls: tlsOf(flags), timeoutMs: parseTimeout(values.timeout) };
  const { namespace, image, force } = values;
  const choseCluster = values.context !== undefined || values.kubeconfig !== undefined;
  return withAgentPods(values, async (agents, kubectl) => {
    const place =
      second === undefined
        ? await locateHere({ target: first, namespace, choseCluster }, agents, kubectl)
        : await locateInPod({ pod: first, target: second, namespace, image, force }, agents, kubectl);
    return trace({ ...place, ...settings });
  });
}

export const traceCommand = defineCommand('trace', HELP, SYNTAX, async (flags) => {
  const { plan, json } = flags.values;
  if (plan !== undefined) {
    await print(`${JSON.stringify(await walk(readPlan(plan), ownNameSettings()))}\n`);
    return 0;
  }
  try {
    const result = await traceAsAsked(flags);
    await print(json ? asJson(result) : traceText(result, { colour: wantsColour() }));
    return EXIT_CODES[result.status];
  } catch (error) {
    if (json) await print(asJson({ version: 1, status: 'unknown', ending: 'cannot_tell', error: messageOf(error) }));
    throw error;
  }
});
