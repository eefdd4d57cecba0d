// The lists of the user's targets. Many people may edit them, so each entry is read by itself, and a bad one fails alone.
import { isDeepStrictEqual } from 'node:util';
import { serviceLabel } from '../model/service.ts';
import { OperatorError, unlessThrown } from '../util/errors.ts';
import { withCommas } from '../util/text.ts';
import { checkName, contradiction, customCheck, MOST_CHECKS, type CustomCheck } from './custom-checks.ts';
import { domain, isBlock, itemsOf, read, type Locate } from './fields.ts';
import type { Settings } from './schema.ts';
import { serviceText, wantedService } from './services.ts';
import type { Source } from './sources.ts';

type Targets = Pick<Settings, 'custom' | 'services' | 'dnsNames'>;

export interface RefusedEntry {
  key: keyof Targets;
  /** The check's or the Service's name. If that is what is wrong, its place, as `services[2]`. */
  name: string;
  /** Where it stands, and what is wrong with it. */
  problem: string;
}

const nowhere: Locate = () => '';
const nameIn = (input: unknown): unknown => (isBlock(input) ? input.name : input);

function readCheck(input: unknown, locate: Locate, earlier: Map<string, CustomCheck>): CustomCheck {
  const check = read(customCheck, input, locate);
  if (earlier.has(check.name))
    throw new OperatorError(`${locate(['name'])}: "${check.name}" is used twice; each check needs its own name`);
  const fault = contradiction(check);
  if (fault) throw new OperatorError(`${locate([fault[0]])}: ${fault[1]}`);
  return check;
}

function readService(input: unknown, locate: Locate, earlier: Map<string, unknown>): Targets['services'][number] {
  const service = read(wantedService, input, locate);
  const label = serviceLabel(service);
  if (earlier.has(label) && !isDeepStrictEqual(earlier.get(label), service))
    throw new OperatorError(`${locate([])}: ${label} is given twice, with different options; keep one`);
  return service;
}

export function readTargets(source: Source): { targets: Targets; refused: RefusedEntry[] } {
  const refused: RefusedEntry[] = [];

  /** `nameOf` throws if the entry has no good name. */
  function readEach<T>(
    key: keyof Targets,
    readOne: (input: unknown, locate: Locate, earlier: Map<string, T>) => T,
    nameOf: (input: unknown) => string,
    most = Infinity,
  ): T[] {
    const given = source.get(key);
    if (!given) return [];
    const items = itemsOf(given.value);
    if (items.length > most) {
      const problem = `${given.locate([])}: it has more than ${withCommas(most)} entries, which is the limit`;
      refused.push({ key, name: `${key}[${most}] and those after it`, problem });
    }
    const taken = new Map<string, T>();
    items.slice(0, most).forEach((input, index) => {
      try {
        const entry = readOne(input, (path) => given.locate([index, ...path]), taken);
        taken.set(nameOf(input), entry);
      } catch (error) {
        if (!(error instanceof OperatorError)) throw error;
        refused.push({ key, name: unlessThrown(() => nameOf(input)) ?? `${key}[${index}]`, problem: error.message });
      }
    });
    return [...taken.values()];
  }

  const readName = (input: unknown, locate = nowhere): string => read(domain, input, locate);
  const targets = {
    custom: readEach('custom', readCheck, (input) => read(checkName, nameIn(input), nowhere), MOST_CHECKS),
    services: readEach('services', readService, (input) => serviceLabel(read(serviceText, nameIn(input), nowhere))),
    dnsNames: readEach('dnsNames', readName, readName),
  };
  return { targets, refused };
}

/** A bad edit of a check or a Service must not end its finding, so the last good one stays in force. */
export function withLastGood(next: Settings, last: Settings, refused: RefusedEntry[]): Settings {
  function kept<T>(key: keyof Targets, now: T[], before: T[], nameOf: (entry: T) => string): T[] {
    const missing = new Set(refused.filter((entry) => entry.key === key).map(({ name }) => name));
    for (const entry of now) missing.delete(nameOf(entry));
    return [...now, ...before.filter((entry) => missing.has(nameOf(entry)))];
  }
  return {
    ...next,
    custom: kept('custom', next.custom, last.custom, ({ name }) => name),
    services: kept('services', next.services, last.services, serviceLabel),
  };
}
