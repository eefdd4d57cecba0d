import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { decode, encode } from 'dns-packet';
import { onTestFinished } from 'vitest';

export const [NOERROR, SERVFAIL, NXDOMAIN] = [0, 2, 3];

/** `answerFor(name, count)` gives an rcode or an address for the query of that number, or nothing for silence. */
export async function startResolver(answerFor) {
  const names = [];
  const socket = createSocket('udp4').on('message', async (query, from) => {
    const { id, questions } = decode(query);
    const [{ name }] = questions;
    const answer = await answerFor(name, names.push(name));
    if (answer === undefined) return;
    const rest = typeof answer === 'string' ? { answers: [{ name, type: 'A', data: answer }] } : { flags: answer };
    socket.send(encode({ id, questions, type: 'response', ...rest }), from.port, from.address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  return { names, server: socket.address() };
}
