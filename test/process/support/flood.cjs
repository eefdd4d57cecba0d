// Floods one agent from one source address, at a fixed pace, and stops by itself. Prints what came back.
// A process of its own, so that it does not hold up the stand-ins.
const { randomBytes } = process.getBuiltinModule('node:crypto');
const { createSocket } = process.getBuiltinModule('node:dgram');
const { connect } = process.getBuiltinModule('node:net');

const { host, localAddress, echoPort, httpPort, echoHex, ticks } = JSON.parse(process.argv[2]);
const TICK_MS = 20;
const DATAGRAMS_PER_TICK = 20;
const echo = Buffer.from(echoHex, 'hex');
const get = (path, headers = '') => `GET ${path} HTTP/1.1\r\nhost: agent\r\n${headers}\r\n`;
const STREAMS = [
  [echoPort, echo],
  [echoPort, randomBytes(2000)],
  [echoPort, echo.subarray(0, 20)],
  [httpPort, get('/')],
  [httpPort, get('/metrics')],
  [httpPort, get('/v1/cluster')],
  [httpPort, get('/v1/snapshot')],
  [httpPort, randomBytes(2000)],
  [httpPort, 'GET / HT'],
  [httpPort, get('/', `x: ${'y'.repeat(40_000)}\r\n`)],
];

const seen = { bytesSent: 0, bytesReceived: 0, statuses: {} };
const udp = createSocket('udp4')
  .on('message', (reply) => (seen.bytesReceived += reply.length))
  .bind(0, localAddress);
let tick = 0;
setInterval(() => {
  if (++tick > ticks) process.stdout.write(JSON.stringify(seen), () => process.exit());
  for (let index = 0; index < DATAGRAMS_PER_TICK; index++) {
    const packet = index % 2 ? echo : randomBytes(index * 30);
    seen.bytesSent += packet.length;
    udp.send(packet, echoPort, host);
  }
  for (const [port, bytes] of STREAMS) {
    connect({ host, port, localAddress })
      .on('error', () => {})
      .on('data', (answer) => {
        const status = /^HTTP\/1.1 (\d+)/.exec(answer.toString('latin1', 0, 12))?.[1];
        if (status) seen.statuses[status] = (seen.statuses[status] ?? 0) + 1;
      })
      .write(bytes);
  }
}, TICK_MS);
