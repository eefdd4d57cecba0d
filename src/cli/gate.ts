import { setTimeout as sleep } from 'node:timers/promises';
import { parseDuration } from '../config/duration.ts';
import { messageOf, OperatorError } from '../util/errors.ts';
import type { Report } from '../model/report.ts';
import { plain } from '../util/text.ts';
import { verdictLine } from '../views/verdict.ts';

export const EXIT = { healthy: 0, critical: 1, cannotTell: 2 } as const;

/** Without `--wait`, how long failures that have no finding yet may take to get one, or to pass. */
const SETTLE_MS = 30_000;
const PAUSE_MS = 1000;
/** Progress is said when it changes, and this often when it does not. */
const REMIND_MS = 15_000;

type Verdict = Pick<Report, 'status' | 'settled' | 'findings'>;

export interface GateOptions<T> {
  /** With `waitMs`, a look that throws is tried again, unless it is an `OperatorError`. */
  look(): Promise<T>;
  text(result: T, colour: boolean): string;
  /** Its own words for the progress, and for why it cannot tell. */
  line?(result: T): string | undefined;
  /** Looking again for a few seconds would tell no more. */
  isLastWord?(result: T): boolean;
  waitMs: number | undefined;
  json: boolean;
}

export function durationFlag(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDuration(text);
  if (ms === undefined)
    throw new OperatorError(`${flag} is "${plain(text)}"; it must be a duration with a unit, such as 90s or 5m`);
  return ms;
}

export const parseWait = (text: string | undefined): number | undefined => durationFlag('--wait', text);

export const wantsColour = (): boolean =>
  process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

function exitCode({ status, settled }: Verdict): number {
  if (status === 'failing') return EXIT.critical;
  return status !== 'unknown' && settled ? EXIT.healthy : EXIT.cannotTell;
}

export const asJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Resolves once it is written, since the caller may exit, and a pipe takes its time. */
export const print = (text: string): Promise<void> =>
  new Promise((resolve) => {
    // A reader such as `head` may have left; the exit code still counts.
    const left = (): void => resolve();
    process.stdout.once('error', left).write(text, (error) => {
      if (!error) process.stdout.off('error', left);
      resolve();
    });
  });

/** Looks until there is an answer or, with `waitMs`, a healthy one. Prints the last, and returns the exit code. */
export async function runGate<T extends Verdict>(options: GateOptions<T>): Promise<number> {
  const { waitMs, json } = options;
  const start = performance.now();
  const limit = waitMs ?? SETTLE_MS;
  let said = { line: '', at: start };

  for (;;) {
    const { result, problem, hopeless } = await options.look().then(
      (seen) => ({ result: seen, problem: '', hopeless: false }),
      (error: unknown) => ({
        result: undefined,
        problem: plain(messageOf(error), 1500),
        hopeless: error instanceof OperatorError,
      }),
    );
    const code = result ? exitCode(result) : EXIT.cannotTell;
    const now = performance.now();
    const left = start + limit - now;
    const isAnswer = !result || code === EXIT.critical || options.isLastWord?.(result) === true;
    const final = code === EXIT.healthy || hopeless || (waitMs === undefined && isAnswer);
    const words = result && options.line?.(result);

    if (final || left <= 0) {
      const complaint =
        problem ||
        words ||
        (result?.status === 'unknown'
          ? 'there are too few results'
          : 'recent failures have neither passed nor been explained');
      const withoutResult = json ? asJson({ status: 'unknown', settled: false, findings: [], error: problem }) : '';
      await print(!result ? withoutResult : json ? asJson(result) : options.text(result, wantsColour()));
      if (code === EXIT.cannotTell) process.stderr.write(`pathprobe: cannot tell: ${complaint}\n`);
      else if (!final) process.stderr.write(`pathprobe: still failing after ${Math.round((now - start) / 1000)} s\n`);
      return code;
    }

    const line = words ?? (result ? verdictLine(result) : problem);
    if (line !== said.line || now - said.at >= REMIND_MS) {
      process.stderr.write(`waiting, ${Math.ceil(left / 1000)} s left: ${line}\n`);
      said = { line, at: now };
    }
    await sleep(Math.min(PAUSE_MS, left));
  }
}
