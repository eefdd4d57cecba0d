import { parseArgs, type ParseArgsConfig } from 'node:util';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';

/** For the commands that take no agent settings. */
export function parseFlags<T extends ParseArgsConfig>(command: string, config: T): ReturnType<typeof parseArgs<T>> {
  try {
    return parseArgs(config);
  } catch (error) {
    throw new OperatorError(`${plain(messageOf(error).split(/\.\s/)[0] ?? '')}. See pathprobe ${command} --help`);
  }
}
