// Every command but `run`. It has a bundle of its own, which the agent never loads.
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { VERSION } from '../util/version.ts';
import { EXIT_CANNOT_TELL, exitWith } from './exit.ts';

const COMMANDS = new Map<string, (args: string[]) => Promise<number>>([
  ['check', async (args) => (await import('./check.ts')).checkCommand(args)],
  ['status', async (args) => (await import('./status.ts')).statusCommand(args)],
  ['history', async (args) => (await import('./history.ts')).historyCommand(args)],
  ['trace', async (args) => (await import('./trace.ts')).traceCommand(args)],
  ['validate', async (args) => (await import('./validate.ts')).validateCommand(args)],
  ['record', async (args) => (await import('./record.ts')).recordCommand(args)],
  ['replay', async (args) => (await import('./replay.ts')).replayCommand(args)],
  ['demo', async (args) => (await import('./demo.ts')).demoCommand(args)],
]);

const NAME = basename(process.argv[1] ?? '').startsWith('kubectl-') ? 'kubectl pathprobe' : 'pathprobe';

const HELP = `Usage: ${NAME} COMMAND [flags]

Says which layer of a Kubernetes cluster's network is broken, and on which node.

  status [NODE]   the cluster's verdict, one node's, or with -n a namespace's, through kubectl
  history         what happened earlier in the cluster, or with -n in a namespace, through kubectl
  trace [POD] TARGET
                  why a pod, or this machine, cannot reach a Service, a host and port, or a URL
  record [NODE]   the agents' recent evidence in one file, for a ticket, through kubectl
  replay FILE     the findings in such a file, offline
  check           one look from where it runs: a Job, an init container, helm test
  validate        whether a settings file or an inventory file is right
  run             the agent
  demo            real agents and stand-ins on 127.0.0.1, with a staged fault

\`${NAME} COMMAND --help\` says more, and \`${NAME} --version\` prints the version.
`;

/** As with kubectl, flags may come before the command. A namespace or a context may have a command's name. */
function withCommandFirst(args: string[]): string[] {
  if (!args[0]?.startsWith('-')) return args;
  const isValue = (index: number): boolean => /^(-n|--(agent-)?namespace|--context)$/.test(args[index - 1] ?? '');
  const at = args.findIndex((arg, index) => COMMANDS.has(arg) && !isValue(index));
  return at < 0 ? args : [...args.slice(at, at + 1), ...args.toSpliced(at, 1)];
}

async function main([name, ...args]: string[]): Promise<number> {
  const command = COMMANDS.get(name ?? '');
  if (command) return command(args);
  if (name === '--version' || name === 'version') process.stdout.write(`${VERSION}\n`);
  else if (name === undefined || ['--help', '-h', 'help'].includes(name)) process.stdout.write(HELP);
  else
    throw new OperatorError(
      `"${plain(name)}" is not a command; the commands are run, ${[...COMMANDS.keys()].join(', ')}`,
    );
  return name === undefined ? EXIT_CANNOT_TELL : 0;
}

// What --liftoff-only does in the image. `kubectl exec POD -- pathprobe` has no flags, and shares the agent's memory limit.
setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
exitWith(main(withCommandFirst(process.argv.slice(2))));
