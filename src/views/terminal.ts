import type { Severity, Status } from '../model/terms.ts';

export const WIDTH = 100;

export interface TextOptions {
  colour?: boolean;
}

const CODES = { red: '1;31', yellow: '33', green: '32', bold: '1', dim: '2' };
export type Tone = keyof typeof CODES;

/** Applied after padding and wrapping, since escapes have no width. */
export type Paint = (tone: Tone, text: string) => string;

export const painter =
  ({ colour }: TextOptions): Paint =>
  (tone, text) =>
    colour && text.trim() ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text;

export const TONES: Record<Status | Severity, Tone> = {
  ok: 'green',
  warning: 'yellow',
  unknown: 'yellow',
  failing: 'red',
  critical: 'red',
};

/** Breaks at spaces, and inside a word only when it is longer than a line. */
export function breakLines(text: string, width: number): string[] {
  const lines: string[] = [];
  let rest = text.trim();
  while (rest.length > width) {
    const space = rest.lastIndexOf(' ', width);
    const splitsPair = (rest.codePointAt(width - 1) ?? 0) > 0xffff;
    const at = space > 0 ? space : width - Number(splitsPair);
    lines.push(rest.slice(0, at).trimEnd());
    rest = rest.slice(at).trimStart();
  }
  return [...lines, rest];
}

/** A paragraph that starts with `lead` and hangs under its end. */
export const wrap = (text: string, lead = ''): string[] =>
  breakLines(text, WIDTH - lead.length).map((line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line);

export interface Column {
  text: string;
  /** With the gap after it. */
  width: number;
  tone?: Tone;
}

/** One row of a table. Text that is too long for its column goes on below. */
export function tableRow(columns: Column[], paint: Paint): string[] {
  const cells = columns.map(({ text, width }) => (text.length < width ? [text] : breakLines(text, width - 1)));
  return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
    columns
      .map(({ width, tone }, index) => {
        const text = cells[index]?.[line] ?? '';
        return (tone ? paint(tone, text) : text) + ' '.repeat(width - text.length);
      })
      .join('')
      .trimEnd(),
  );
}

/** With an empty line between those that have any. */
export const paragraphs = (blocks: string[][]): string =>
  `${blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n')}\n`;
