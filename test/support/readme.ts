import { readFileSync } from 'node:fs';

const README = readFileSync(new URL('../../README.md', import.meta.url), 'utf8');

const inBlocks = [...README.matchAll(/^```sh\n([^]*?)^```/gm)].flatMap(([, block]) => block.trim().split('\n'));
const inText = [...README.matchAll(/`((?:curl|helm|kubectl|npm|pathprobe) [^`]*)`/g)].map(([, command]) => command);

/** Where each kind of command is run. The machines that run the checks have no Docker engine. */
const PLACES = {
  'a fresh clone': /^npm (start|ci)/,
  '.ci/run': /^npm test/,
  'the lab': /^(curl|helm|kubectl|pathprobe|sed) /,
  nowhere: /^docker build/,
};

/** The README's commands, as they are written. It throws for one that no test would run. */
export function readmeCommands(place) {
  const placeOf = (command) => {
    const [found] = Object.entries(PLACES).find(([, pattern]) => pattern.test(command)) ?? [];
    if (!found) throw new Error(`no test runs the README's command: ${command}`);
    return found;
  };
  return [...inBlocks, ...inText].filter((command) => placeOf(command) === place);
}
