// The headers of an HTTP check. A value may be a secret, and a slip in the YAML can turn part of one into a name.
// So no message shows a value, and a name only once it is known to be one.
import * as v from 'valibot';
import { type Field, firstRepeat, isBlock } from './fields.ts';

export const HEADER_NAME = /^[a-zA-Z\d][\w.-]{0,99}$/;
export const HEADER_VALUE = /^[\t -~]*$/;
export const MOST_HEADERS = 20;
const MOST_VALUE_LENGTH = 8192;

/** They describe the connection or the body, which the probe decides. */
export const RESERVED_HEADERS = [
  'connection',
  'content-length',
  'expect',
  'keep-alive',
  'transfer-encoding',
  'upgrade',
];

const isHost = (text: string): boolean => /^[\w.:[\]-]+$/.test(text) && URL.canParse(`https://${text}`);

function problemWith([name, value]: [string, unknown], index: number): string | undefined {
  if (!HEADER_NAME.test(name) || typeof value !== 'string')
    return `header ${index + 1} is not of the form "Name: value"; quote a value that has brackets or commas`;
  if (RESERVED_HEADERS.includes(name.toLowerCase())) return `pathprobe sets ${name} itself; remove it`;
  if (!HEADER_VALUE.test(value.trim()) || value.length > MOST_VALUE_LENGTH)
    return `the value of ${name} must be one line of at most ${MOST_VALUE_LENGTH} ASCII characters`;
  if (name.toLowerCase() === 'host' && !isHost(value.trim()))
    return `the value of ${name} must be a host name, with an optional port`;
  return undefined;
}

function problemWithAll(input: unknown): string | undefined {
  if (!isBlock(input)) return 'use "Name: value" lines, with a space after the colon';
  const headers = Object.entries(input);
  if (headers.length > MOST_HEADERS) return `a check can have at most ${MOST_HEADERS} headers`;
  const problem = headers.map(problemWith).find(Boolean);
  if (problem) return problem;
  const names = headers.map(([name]) => name.toLowerCase());
  const repeat = firstRepeat(names);
  return repeat >= 0 ? `${names[repeat]} is given twice; keep one` : undefined;
}

/** With their names in lower case. */
export const httpHeaders: Field<Record<string, string>> = v.pipe(
  v.unknown(),
  v.rawTransform(({ dataset: { value: input }, addIssue, NEVER }) => {
    const message = problemWithAll(input);
    if (message) {
      addIssue({ message });
      return NEVER;
    }
    const headers = Object.entries(input as Record<string, string>);
    return Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value.trim()]));
  }),
);
