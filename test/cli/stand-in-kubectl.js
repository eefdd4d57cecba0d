// The two things that `pathprobe status` asks of kubectl, against the API server at STAND_IN_PORT.
import { appendFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';

const args = process.argv.slice(2);
const port = Number(process.env.STAND_IN_PORT);
appendFileSync(process.env.STAND_IN_LOG, `${JSON.stringify({ pid: process.pid, args })}\n`);

if (args.includes('proxy')) {
  const path = args.find((arg) => arg.startsWith('--unix-socket=')).split('=')[1];
  createServer((socket) =>
    socket
      .on('error', () => {})
      .pipe(connect(port, '127.0.0.1'))
      .on('error', () => {})
      .pipe(socket),
  ).listen(path, () => console.log(`Starting to serve on ${path}`));
} else {
  const response = await fetch(`http://127.0.0.1:${port}${args.at(-1)}`);
  if (response.ok) console.log(await response.text());
  else console.error(`Error from server: ${(await response.json()).message}`);
  process.exitCode = response.ok ? 0 : 1;
}
