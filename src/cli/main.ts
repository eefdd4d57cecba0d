import { exitWith } from './exit.ts';

const [name, ...args] = process.argv.slice(2);

if (name === 'run') exitWith(import('./run.ts').then(({ runCommand }) => runCommand(args)));
else void import('./commands.ts');
