import * as v from 'valibot';
import { amount, list, maybe, name, or, text, word } from './schema-parts.ts';
import { FAMILIES, VARIANTS, type Family, type Protocol } from './terms.ts';

export const MOST_NODES_NAMED = 4;

/** A blind spot: one kind of check that tells nothing here. */
export const notCheckedLine = v.object({
  variant: v.picklist(VARIANTS),
  path: word,
  /** `any` where the whole path is not checked. */
  protocol: word,
  family: v.picklist(FAMILIES),
  /** As `never_worked` or `forbidden`. docs/architecture.md lists them. */
  reason: word,
  /** Why, and what to do about it. */
  message: text(600),
  /** It gives a warning, which the setting `acknowledge` would end. */
  warns: or(v.boolean(), false),
  /** The entry of the setting `services` that it is about, as `namespace/name:port`. */
  service: maybe(name),
  /** The check, Service or name in the settings that was refused, or `settings` for the whole file. */
  entry: maybe(name),
  /** In a cluster's verdict: the first few of the nodes that say so, and how many do. */
  nodes: maybe(list(name, MOST_NODES_NAMED)),
  nodeCount: maybe(amount),
});
export type NotChecked = v.InferOutput<typeof notCheckedLine>;

export const MOST_NOT_CHECKED = 100;
export const notCheckedSchema = list(notCheckedLine, MOST_NOT_CHECKED);

/** As many lines as a reader takes. Those that warn stay. */
export const listedLines = (lines: NotChecked[]): NotChecked[] =>
  lines.length <= MOST_NOT_CHECKED
    ? lines
    : lines.toSorted((a, b) => Number(b.warns) - Number(a.warns)).slice(0, MOST_NOT_CHECKED);

/** An entry of `disable`, written `PATH` or `PATH/FAMILY`. */
export interface DisabledPath {
  path: string;
  family?: Family;
}

/** An entry of `acknowledge`, written `PATH` or `PATH/PROTOCOL`. */
export interface AcknowledgedPath {
  path: string;
  protocol?: Protocol;
}

export const isDisabled = (disabled: DisabledPath[], check: { path: string; family: Family }): boolean =>
  disabled.some(({ path, family = check.family }) => path === check.path && family === check.family);
