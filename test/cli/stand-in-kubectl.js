// The three things that `pathprobe status` asks of kubectl, against the API server at STAND_IN_PORT.
import { appendFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';

const args = process.argv.slice(2);
const port = Number(process.env.STAND_IN_PORT);
appendFileSync(process.env.STAND_IN_LOG, `${JSON.stringify({ pid: process.pid, args })}\n`);

const relayTo = (target) =>
  createServer((socket) =>
    socket
      .on('error', () => {})
      .pipe(connect(target, '127.0.0.1'))
      .on('error', () => {})
      .pipe(socket),
  );

if (args.includes('proxy')) {
  const path = args.find((arg) => arg.startsWith('--unix-socket=')).split('=')[1];
  relayTo(port).listen(path, () => console.log(`Starting to serve on ${path}`));
} else if (args.includes('port-forward')) {
  const namespace = args.find((arg) => arg.startsWith('--namespace=')).split('=')[1];
  const [pod, remote] = [args.at(-2).replace('pod/', ''), args.at(-1).slice(1)];
  // In place of a stream, the stand-in API server says where the agent listens.
  const url = `http://127.0.0.1:${port}/api/v1/namespaces/${namespace}/pods/${pod}/portforward?port=${remote}`;
  const { agentPort, message } = await (await fetch(url)).json();
  if (agentPort) {
    const server = relayTo(agentPort).listen(0, '127.0.0.1', () =>
      console.log(`Forwarding from 127.0.0.1:${server.address().port} -> ${remote}`),
    );
  } else {
    console.error(`error: ${message}`);
    process.exitCode = 1;
  }
} else {
  const response = await fetch(`http://127.0.0.1:${port}${args.at(-1)}`);
  if (response.ok) console.log(await response.text());
  else console.error(`Error from server: ${(await response.json()).message}`);
  process.exitCode = response.ok ? 0 : 1;
}
