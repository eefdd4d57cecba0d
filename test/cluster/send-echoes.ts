// send-echoes.ts ADDRESS PORT SOURCE_PORT...: sends three UDP echoes from each source port, and prints how many of each were answered.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { encodeRequest, newNonce, REQUEST_BYTES } from '../../src/net/echo-message.ts';

const [address, port, ...sourcePorts] = process.argv.slice(2);

async function answersTo(sourcePort) {
  const socket = createSocket(isIPv6(address) ? 'udp6' : 'udp4');
  let answers = 0;
  socket.on('message', () => answers++);
  await once(socket.bind(Number(sourcePort)), 'listening');
  for (let sent = 0; sent < 3; sent++) {
    socket.send(encodeRequest({ nonce: newNonce(), size: REQUEST_BYTES, sameSize: false }), Number(port), address);
    await sleep(500);
  }
  socket.close();
  return answers;
}

console.log(JSON.stringify(await Promise.all(sourcePorts.map(answersTo))));
