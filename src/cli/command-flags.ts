import { parseArgs, type ParseArgsConfig } from 'node:util';
import { messageOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { print } from './gate.ts';

export type ParsedFlags<T extends ParseArgsConfig> = ReturnType<typeof parseArgs<T>>;

/** kubectl takes -n=NAME and -o=FILE too. */
const withKubectlSpelling = (arg: string): string => arg.replace(/^-n=/, '--namespace=').replace(/^-o=/, '--output=');

/** A command that takes no agent settings. It answers `--help` by itself. */
export function defineCommand<const T extends ParseArgsConfig>(
  name: string,
  help: string,
  config: T,
  run: (flags: ParsedFlags<T>) => Promise<number>,
): (args: string[]) => Promise<number> {
  return async (given) => {
    const args = config.options?.namespace ? given.map(withKubectlSpelling) : given;
    let flags;
    try {
      flags = parseArgs<ParseArgsConfig>({
        ...config,
        args,
        options: { ...config.options, help: { type: 'boolean', short: 'h' } },
      });
    } catch (error) {
      throw new OperatorError(`${plain(messageOf(error).split(/\.\s/)[0] ?? '')}. See pathprobe ${name} --help`);
    }
    if (!flags.values.help) return run(flags as ParsedFlags<T>);
    await print(help);
    return 0;
  };
}
