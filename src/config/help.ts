import { flagOf, KEYS, SETTINGS } from './schema.ts';

const COLUMN = 32;
const WIDTH = 100;

function entry(usage: string, about: string, fallback?: string): string {
  const line = `  ${usage}`.padEnd(COLUMN) + about;
  if (!fallback) return line;
  const note = `(default ${fallback})`;
  return line.length + note.length < WIDTH ? `${line} ${note}` : `${line}\n${' '.repeat(COLUMN)}${note}`;
}

/** The part of `--help` that lists the settings. It has no final newline. */
export function settingsHelp(): string {
  return [
    'Settings:',
    entry('--config FILE', 'A YAML file of settings'),
    ...KEYS.map((key) => entry(`${flagOf(key)} ${SETTINGS[key].takes}`, SETTINGS[key].about, SETTINGS[key].fallback)),
    '',
    'Each flag is also a variable and a key in the file: --hairpin-port, PATHPROBE_HAIRPIN_PORT,',
    'hairpinPort. Flags win over variables, and variables over the file.',
    'A LIST has commas between its items. A TIME has a unit: 500ms, 5s, 1m30s.',
  ].join('\n');
}
