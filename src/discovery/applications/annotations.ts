// What an object's annotations ask for. A wrong one is a sentence for its owner, and never an error.
import * as v from 'valibot';
import { parsePort } from '../../config/addresses.ts';
import { checkLabels } from '../../config/check-labels.ts';
import { choice, onOff, scalar, type Field } from '../../config/fields.ts';
import { alternatives, closest, show } from '../../config/wording.ts';
import type { Application, Complaint } from '../../model/application.ts';
import { SEVERITIES } from '../../model/terms.ts';
import { plain } from '../../util/text.ts';
import { reader } from '../api/lists.ts';
import { text, textsByName } from '../objects/fields.ts';
import { isPlainPath } from './matching.ts';

export const PREFIX = 'pathprobe.io/';
const MOST_MISTAKES = 4;

const LABEL_PAIR = /^\s*([^=:]*?)\s*[=:]\s*(.*?)\s*$/s;
const pairsIn = (value: string): string[] => value.split(/[,\n]/).filter((pair) => pair.trim());

const labels: Field<Record<string, string>> = v.pipe(
  v.unknown(),
  v.transform(String),
  v.maxLength(2000, 'it is too long'),
  v.check(
    (value) => pairsIn(value).every((pair) => /[=:]/.test(pair)),
    ({ input }) => `${show(input)} is not allowed; use name=value with commas between, as team=payments,tier=web`,
  ),
  v.transform((value): unknown =>
    Object.fromEntries(pairsIn(value).map((pair) => LABEL_PAIR.exec(pair)!.slice(1) as [string, string])),
  ),
  checkLabels,
);

const FIELDS = {
  probe: onOff,
  labels,
  severity: choice(SEVERITIES),
  port: scalar("a port's number or name", (value) =>
    /^(?=.*[a-z])[a-z0-9-]{1,63}$/.test(value) ? value : parsePort(value),
  ),
  path: scalar('a plain path of at most 200 characters, as /healthz, with no "%", ".." or "//"', (value) =>
    isPlainPath(value) ? value : undefined,
  ),
};
const KEYS = Object.keys(FIELDS) as (keyof typeof FIELDS)[];

export type Options = Partial<Pick<Application, 'labels' | 'severity' | 'port' | 'path'>>;

export interface Annotated {
  object: Complaint['object'];
  createdAt: string;
  isWanted: boolean;
  options: Options;
  mistakes: string[];
}

export const readMetadata = reader(
  'an object',
  v.object({
    metadata: v.object({
      namespace: text,
      name: v.string(),
      uid: text,
      creationTimestamp: text,
      deletionTimestamp: text,
      annotations: textsByName,
    }),
  }),
  ({ metadata }) => ({ ...metadata, namespace: metadata.namespace ?? metadata.name }),
);

/** Undefined if it has none of ours, or is being deleted. */
export function annotationsOf(
  kind: Complaint['object']['kind'],
  { namespace, name, uid, creationTimestamp, deletionTimestamp, annotations }: ReturnType<typeof readMetadata>,
): Annotated | undefined {
  const ours = Object.keys(annotations).filter((key) => key.toLowerCase().startsWith(PREFIX));
  if (ours.length === 0 || deletionTimestamp) return undefined;
  const values: Options & { probe?: boolean } = {};
  const mistakes: string[] = [];
  let isSpoilt = false;
  for (const full of ours.sort()) {
    const key = KEYS.find((known) => PREFIX + known === full);
    if (!key) {
      if (mistakes.length < MOST_MISTAKES) mistakes.push(unknownKey(full));
    } else if (key === 'probe' && kind === 'Namespace') {
      mistakes.push(`${full} is ignored on a Namespace; put it on each Service, Ingress or HTTPRoute.`);
    } else if (key === 'port' && kind !== 'Namespace' && kind !== 'Service') {
      mistakes.push(`${full} is ignored on an ${kind}, whose rules name the ports.`);
    } else if (key === 'probe' || annotations[full]?.trim()) {
      const result = v.safeParse(FIELDS[key] as Field<unknown>, annotations[full], { abortEarly: true });
      if (result.success) {
        Object.assign(values, { [key]: result.output });
        continue;
      }
      // Another port was not meant, and nothing gets a connection uninvited.
      const isFatal = key === 'probe' || (key === 'port' && kind === 'Service');
      isSpoilt ||= isFatal;
      const label = v.getDotPath(result.issues[0]);
      const where = label ? `${full}, at ${show(label)}` : full;
      mistakes.push(plain(`${where}: ${result.issues[0].message}. ${isFatal ? NOT_WATCHED : 'It is ignored.'}`, 300));
    }
  }
  const { probe = false, ...options } = values;
  return {
    object: { kind, namespace, name, uid: uid ?? undefined },
    createdAt: creationTimestamp ?? '',
    isWanted: probe && !isSpoilt,
    options,
    mistakes,
  };
}

export const NOT_WATCHED = 'The object is not watched.';

function unknownKey(full: string): string {
  const meant = closest(full.slice(PREFIX.length), KEYS);
  const advice = meant ? `did you mean ${PREFIX}${meant}?` : `use ${alternatives(KEYS)}.`;
  return `${show(full)} is unknown, and ignored; ${advice}`;
}
