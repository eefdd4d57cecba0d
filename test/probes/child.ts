import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import type { Commands } from './child-main.ts';

export interface Child {
  pid: number;
  call<Name extends keyof Commands>(
    name: Name,
    ...args: Parameters<Commands[Name]>
  ): Promise<Awaited<ReturnType<Commands[Name]>>>;
}

const MAIN = fileURLToPath(new URL('child-main.ts', import.meta.url));

/** `wrapper` is a command that ends by executing its arguments. */
export async function startChild(...wrapper: string[]): Promise<Child> {
  const [command, ...args] = [...wrapper, process.execPath, '--import', 'tsx', MAIN];
  // The loader would write its cache in the background, opening and closing descriptors that tests count on.
  const env = { ...process.env, TSX_DISABLE_CACHE: '1' };
  const child = spawn(command!, args, {
    env,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    serialization: 'advanced',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const died = once(child, 'exit').then(([code]) => Promise.reject(new Error(`the child exited with ${code}`)));
  await Promise.race([once(child, 'message'), died]);

  const waiting: ((answer: { result: never; error?: string }) => void)[] = [];
  child.on('message', (answer: { id: number; result: never }) => waiting[answer.id]!(answer));
  return {
    pid: child.pid!,
    call: (name, ...args) =>
      Promise.race([
        died,
        new Promise<never>((resolve, reject) => {
          const id = waiting.push(({ result, error }) => (error ? reject(new Error(error)) : resolve(result))) - 1;
          child.send({ id, name, args });
        }),
      ]),
  };
}

export const startChildWithFewDescriptors = (): Promise<Child> =>
  startChild('sh', '-c', 'ulimit -n 200 && exec "$@"', 'sh');

/** In a network namespace of its own, with no link to the outside, and a /sys that shows it. Needs root. */
export const startSealedChild = (): Promise<Child> =>
  startChild(
    'unshare',
    '--net',
    '--mount',
    'sh',
    '-c',
    'mount -t sysfs sysfs /sys && ip link set lo up && exec "$@"',
    'sh',
  );

/** Joins two sealed children: `left` becomes 10.N.0.1 and fd00:N::1, and `right` .2 and ::2. */
export async function link(left: Child, right: Child, n: number, mtu = 1500): Promise<void> {
  await left.call('shell', `ip link add net${n} mtu ${mtu} type veth peer name net${n} mtu ${mtu} netns ${right.pid}`);
  for (const [index, child] of [left, right].entries()) {
    await child.call(
      'shell',
      `
      echo 0 > /proc/sys/net/ipv6/conf/net${n}/accept_dad
      ip addr add 10.${n}.0.${index + 1}/24 dev net${n}
      ip addr add fd00:${n}::${index + 1}/64 dev net${n} nodad
      ip link set net${n} up`,
    );
  }
  for (const child of [left, right]) {
    await child.call(
      'shell',
      `for i in $(seq 100); do ip -6 addr show net${n} | grep -q fe80 && exit; sleep 0.1; done; exit 1`,
    );
  }
}
