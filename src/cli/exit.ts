import { OperatorError } from '../util/errors.ts';

export const EXIT_CANNOT_TELL = 2;

/** Ends the process with the command's code, once what was written has left: raw sockets and watches would keep it alive. */
export function exitWith(command: Promise<number>): void {
  void command
    .catch((error: unknown) => {
      process.stderr.write(
        `pathprobe: ${error instanceof OperatorError ? error.message : error instanceof Error ? error.stack : String(error)}\n`,
      );
      return EXIT_CANNOT_TELL;
    })
    .then((code) => {
      process.exitCode = code;
      process.stdout.write('', () => process.stderr.write('', () => process.exit()));
    });
}
