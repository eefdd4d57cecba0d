import { OperatorError } from '../util/errors.ts';
import { formatDuration } from './duration.ts';
import { readTargets, type RefusedEntry } from './entries.ts';
import { filePath, read } from './fields.ts';
import { verifyPaths } from './path-names.ts';
import { KEYS, SETTINGS, type Key, type Settings } from './schema.ts';
import { fromFile, fromFlags, fromVariables, type Source } from './sources.ts';

function valueOf(key: Key, source: Source): unknown {
  const { field, fallback } = SETTINGS[key];
  const given = source.get(key);
  if (given) return read<unknown>(field, given.value, given.locate);
  return fallback === undefined ? undefined : read<unknown>(field, fallback, () => key);
}

function verify(settings: Settings, source: Source, paths: string[]): void {
  // The defaults agree with each other, so the user gave one of the two.
  const conflict = (first: Key, second: Key, why: string): OperatorError =>
    new OperatorError(`${(source.get(first) ?? source.get(second))?.locate([])}: ${why}`);

  if (settings.httpPort === settings.echoPort) {
    throw conflict(
      'echoPort',
      'httpPort',
      `httpPort and echoPort are both ${settings.httpPort}; use two different ports`,
    );
  }
  // A check's window always holds three of its probes, so a short one is a mistake only beside a chosen interval.
  if (source.get('interval') && settings.window < settings.interval) {
    const [window, interval] = [settings.window, settings.interval].map(formatDuration);
    throw conflict(
      'window',
      'interval',
      `the window (${window}) is shorter than the interval (${interval}); use a window of several intervals`,
    );
  }
  for (const key of ['disable', 'acknowledge'] as const) {
    const given = source.get(key);
    if (given) verifyPaths(settings[key], paths, given.locate);
  }
}

export type Environment = Record<string, string | undefined>;

const overridesOf = (args: string[], env: Environment): Source => new Map([...fromVariables(env), ...fromFlags(args)]);

function fileIn(overrides: Source): string | undefined {
  const config = overrides.get('config');
  return config && read(filePath, config.value, config.locate);
}

export const settingsFileOf = (args: string[], env: Environment): string | undefined => fileIn(overridesOf(args, env));

/**
 * Flags, over variables, over the file, over the defaults. `args` holds only flags: no command.
 * `paths` are the names that exist. A bad check, Service or name is left out and listed; any other fault throws.
 */
export function readSettings(
  args: string[],
  env: Environment,
  paths: string[],
): { settings: Settings; refused: RefusedEntry[] } {
  const overrides = overridesOf(args, env);
  const file = fileIn(overrides);
  const source: Source = new Map([...(file ? fromFile(file) : []), ...overrides]);
  const { targets, refused } = readTargets(source);
  const others = KEYS.filter((key) => !(key in targets)).map((key) => [key, valueOf(key, source)]);
  const settings = { ...Object.fromEntries(others), ...targets } as Settings;
  verify(settings, source, paths);
  return { settings, refused };
}

/** The same, but any fault throws. */
export function loadSettings(args: string[], env: Environment, paths: string[]): Settings {
  const { settings, refused } = readSettings(args, env, paths);
  if (refused[0]) throw new OperatorError(refused[0].problem);
  return settings;
}
