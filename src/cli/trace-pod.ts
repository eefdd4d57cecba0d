// The pod that a trace starts from, named as kubectl names it: `web-0`, `pod/web-0`, `deploy/web`, `shop/web-0`.
import * as v from 'valibot';
import { reader, readList } from '../discovery/api/lists.ts';
import { fullName, inNamespace } from '../discovery/objects/fields.ts';
import { type LabelSelector, Selector } from '../discovery/objects/network-policy.ts';
import { podQuery, readPod } from '../discovery/objects/pod.ts';
import { type ApiGet, isNotFound } from '../trace/cluster-view.ts';
import type { NamespacedName } from '../trace/target.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { objectName } from './connection.ts';
import type { Kubectl } from './kubectl.ts';
import { accountFile } from './trace-account.ts';

const KINDS = [
  { kind: 'pod', spelling: /^(po|pods?)$/ },
  { kind: 'Deployment', spelling: /^(deploy|deployments?)(\.apps)?$/ },
  { kind: 'StatefulSet', spelling: /^(sts|statefulsets?)(\.apps)?$/ },
  { kind: 'DaemonSet', spelling: /^(ds|daemonsets?)(\.apps)?$/ },
] as const;
type Kind = (typeof KINDS)[number]['kind'];

const FORMS = 'give it as web-0, pod/web-0, deploy/web, sts/db, ds/logs or shop/web-0';
/** Pods are large, and one is enough. */
const PAGE = 100;

export interface PodChoice {
  kind: Kind;
  name: string;
  /** Only if the text names it. */
  namespace?: string;
  /** The `ds` of `ds/web-0`, which could also be a namespace. */
  kindWord?: string;
}

export function parsePod(text: string): PodChoice {
  // It may be the target, with a password, in the pod's place.
  if (/[@:]/.test(text)) throw new OperatorError('give POD first, and then TARGET');
  const [last = '', word, first, ...more] = text.split('/').reverse();
  const kind = KINDS.find(({ spelling }) => spelling.test(word ?? ''))?.kind;
  if (more.length > 0 || (first !== undefined && !kind)) throw new OperatorError(`POD is "${plain(text)}"; ${FORMS}`);
  const namespace = kind ? first : word;
  const named = { kind: kind ?? 'pod', name: objectName('POD', last) };
  if (namespace === undefined) return { ...named, kindWord: word };
  return { ...named, namespace: objectName('NAMESPACE', namespace) };
}

/** Inside a pod kubectl may have no context, and then takes the pod's namespace. */
export async function contextNamespace(kubectl: Kubectl): Promise<string> {
  const chosen = await kubectl.run(['config', 'view', '--minify', '--output=jsonpath={..namespace}']).catch(() => '');
  return objectName("the context's namespace", chosen.trim() || (accountFile('namespace') ?? 'default'));
}

function selectorText({ matchLabels, matchExpressions }: LabelSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values }) => {
    if (operator === 'Exists') return key;
    return operator === 'DoesNotExist' ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join()})`;
  });
  return [...Object.entries(matchLabels).map((pair) => pair.join('=')), ...expressions].join();
}

const readSelector = reader('a workload', v.object({ spec: v.object({ selector: Selector }) }), ({ spec }) =>
  selectorText(spec.selector),
);

function getObject(kind: Kind, named: NamespacedName, get: ApiGet): Promise<unknown> {
  const { namespace, name } = named;
  const path =
    kind === 'pod' ? podQuery(named).path : inNamespace('/apis/apps/v1', namespace, `${kind.toLowerCase()}s/${name}`);
  return get(path).catch((error: unknown) => {
    if (isNotFound(error)) throw new OperatorError(`there is no ${kind} ${name} in the namespace ${namespace}`);
    throw new OperatorError(`cannot read the ${kind} ${fullName(named)}: ${messageOf(error)}`, { cause: error });
  });
}

async function readyPodOf(kind: Kind, named: NamespacedName, get: ApiGet): Promise<unknown> {
  const workload = `${kind} ${fullName(named)}`;
  const labelSelector = readSelector(await getObject(kind, named, get));
  const query = new URLSearchParams({ labelSelector, fieldSelector: 'status.phase=Running', limit: String(PAGE) });
  const running: string[] = [];
  for (;;) {
    const page = await get(`${inNamespace('/api/v1', named.namespace, 'pods')}?${query.toString()}`).then(
      readList,
      (error: unknown) => {
        throw new OperatorError(`cannot list the pods of ${workload}, so name one: ${messageOf(error)}`, {
          cause: error,
        });
      },
    );
    for (const json of page.items) {
      const { name, ready, terminating } = readPod(json);
      if (terminating) continue;
      running.push(name);
      if (!ready) continue;
      process.stderr.write(`Chose the pod ${plain(name)} of ${workload}.\n`);
      return json;
    }
    if (!page.continue) break;
    query.set('continue', page.continue);
  }
  if (!running[0]) throw new OperatorError(`${workload} has no running pod`);
  throw new OperatorError(`no pod of ${workload} is Ready; to trace from one anyway, give pod/${plain(running[0])}`);
}

/** The pod as the API gives it. */
export async function choosePod({ kind, name, kindWord }: PodChoice, namespace: string, get: ApiGet): Promise<unknown> {
  try {
    return await (kind === 'pod' ? getObject : readyPodOf)(kind, { namespace, name }, get);
  } catch (error) {
    const inThatNamespace = kindWord && (await getObject('pod', { namespace: kindWord, name }, get).catch(() => {}));
    if (inThatNamespace) return inThatNamespace;
    throw error;
  }
}
