// Listens on the given port of loopback, and prints each notification as a line of JSON.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

createServer(async (request, response) => {
  console.log(JSON.stringify({ ...(await json(request)), receivedAt: Date.now() }));
  response.end();
}).listen(Number(process.argv[2]), '127.0.0.1');
