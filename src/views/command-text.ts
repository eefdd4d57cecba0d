import { breakLines, WIDTH } from './terminal.ts';

/** One character, or a backslash with the one that it escapes, and the quote that is open before it. */
interface Piece {
  text: string;
  quote: string;
}

function scan(command: string): { pieces: Piece[]; comment: string; understood: boolean } {
  const characters = [...command];
  const pieces: Piece[] = [];
  let quote = '';
  let nested = false;
  for (let i = 0; i < characters.length; i++) {
    let text = characters[i] ?? '';
    if (text === '#' && !quote && (pieces.at(-1)?.text ?? ' ') === ' ') {
      return { pieces, comment: characters.slice(i + 1).join(''), understood: !nested };
    }
    if (text === '\\' && quote !== "'") text += characters[++i] ?? '';
    // Quoting starts afresh inside "$(...)" and backticks, and $'...' has its own.
    const pair = text + (characters[i + 1] ?? '');
    nested ||= (text === '`' && quote !== "'") || (pair === '$(' && quote === '"') || (pair === "$'" && !quote);
    pieces.push({ text, quote });
    if (text === quote) quote = '';
    else if (!quote && (text === '"' || text === "'")) quote = text;
  }
  return { pieces, comment: '', understood: !nested };
}

const textOf = (pieces: Piece[]): string => pieces.map((piece) => piece.text).join('');

/** The space to break at, up to `last`, or -1. What follows kubectl's `--` is a command of its own, and starts a line. */
function breakBetweenWords(pieces: Piece[], last: number): number {
  const spaces = pieces.flatMap(({ text, quote }, at) => (at > 0 && at <= last && text === ' ' && !quote ? at : []));
  const afterDashes = spaces.find((at) => textOf(pieces.slice(0, at)).endsWith(' --'));
  if (afterDashes) return afterDashes;
  // A quoted script that is too long for any line may as well begin on this one.
  const space = spaces.at(-1) ?? -1;
  const end = pieces.findIndex(({ text, quote }, at) => at > space && text === ' ' && !quote);
  const word = textOf(pieces.slice(space + 1, end < 0 ? undefined : end));
  return word.length > WIDTH ? -1 : space;
}

/**
 * Lines within the width that, pasted together into a shell, are still the same command. One whose quoting
 * is beyond this stays a single long line.
 */
export function commandLines(command: string, indent: string): string[] {
  if (indent.length + command.length <= WIDTH) return [indent + command];
  const { pieces, comment, understood } = scan(command);
  if (!understood) return [indent + command];

  // A comment cannot be continued, so it goes above.
  const lines = comment ? breakLines(comment, WIDTH - indent.length - 2).map((line) => `${indent}# ${line}`) : [];
  while (pieces.at(-1)?.text === ' ' && !pieces.at(-1)?.quote) pieces.pop();
  let lead = indent;
  while (lead.length + textOf(pieces).length > WIDTH) {
    let room = WIDTH - lead.length - 2;
    const fits = pieces.findIndex((piece) => (room -= piece.text.length) < 0);
    const space = breakBetweenWords(pieces, fits);
    if (space > 0) {
      lines.push(`${lead}${textOf(pieces.splice(0, space))} \\`);
      pieces.shift();
      lead = `${indent}  `;
    } else {
      // Inside a word an indent would split it, and inside single quotes a backslash is just a backslash.
      const end = pieces.findLastIndex((piece, at) => at > 0 && at < fits && piece.text === ' ') + 1 || fits;
      const reopen = pieces[end]?.quote === "'" ? "'" : '';
      lines.push(`${lead}${textOf(pieces.splice(0, end))}${reopen}\\`);
      lead = reopen;
    }
  }
  return pieces.length > 0 ? [...lines, lead + textOf(pieces)] : lines;
}
