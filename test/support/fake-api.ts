import { once } from 'node:events';
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import { apiSlice, service } from './fake-api-objects.ts';
import { FakeStore, selects } from './fake-api-store.ts';

const ROUTE = /^\/(?:api\/v1|apis\/[^/]+\/v1)(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;
const GZIP_FROM_BYTES = 128 * 1024;

const failure = (code) => ({ kind: 'Status', status: 'Failure', code, reason: code === 410 ? 'Expired' : undefined });

/**
 * A stand-in Kubernetes API server on loopback: get, list and watch, with selectors and paging, and `/readyz`.
 * It starts with the `kubernetes` Service and its slice, both leading to itself. With `sibling`, it is a further
 * server of that one's cluster.
 */
export async function startFakeApi({ address = '127.0.0.1', port = 0, sibling } = {}) {
  const api = new FakeApi(sibling);
  await api.up({ address, port });
  if (!sibling)
    api.put(
      service('default', 'kubernetes', [address], [{ name: 'https', port: api.endpoint.port }]),
      apiSlice([address], api.endpoint.port),
    );
  return api;
}

class FakeApi {
  /** Every request, as `{ verb, resource, namespace, name, params, metadataOnly, bytes }`. */
  requests = [];
  /**
   * Sees each request first. It returns nothing to let it pass, a status code, `{ status?, headers?, body? }`,
   * or `'hang'`.
   */
  intercept = undefined;
  /** If set, it takes every write, as `(method, path, body)`. */
  onWrite = undefined;
  /** The open watches: `{ request, write(text), end(), cut(), silent }`. One that is `silent` neither speaks nor ends. */
  watches = new Set();
  /** Counts connections, requests and writes. */
  activity = 0;
  #sockets = new Set();
  #server;
  #identity;

  constructor(sibling) {
    this.store = sibling?.store ?? new FakeStore();
    this.serviceAccountDir = sibling?.serviceAccountDir ?? mkdtempSync(join(tmpdir(), 'fake-api-'));
    this.#identity = sibling ? sibling.#identity : { owner: this, tokens: 0 };
    this.#server = createServer(this.#identity.tls ?? {}, (request, response) => this.#serve(request, response));
    this.#server.keepAliveTimeout = 0;
    this.#server.on('connection', (socket) => {
      this.activity++;
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
    });
    if (sibling) return;
    this.rotateToken();
    this.rotateCertificate();
  }

  /** For an agent's process. */
  get env() {
    return { KUBERNETES_SERVICE_HOST: this.endpoint.address, KUBERNETES_SERVICE_PORT: String(this.endpoint.port) };
  }

  get connections() {
    return this.#sockets.size;
  }

  get bytesSent() {
    return this.requests.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  put(...objects) {
    this.store.put(...objects);
  }

  remove(...objects) {
    this.store.remove(...objects);
  }

  /** The old token is refused from now on. */
  rotateToken() {
    this.#identity.token = `token-${++this.#identity.tokens}`;
    this.#write('token', this.#identity.token);
  }

  rotateCertificate({ names = ['kubernetes.default.svc'], publish = true } = {}) {
    this.#identity.tls = selfSignedCertificate({ names });
    this.#server.setSecureContext(this.#identity.tls);
    if (publish) this.#write('ca.crt', this.#identity.tls.cert);
  }

  async up({ address, port } = this.endpoint) {
    await once(this.#server.listen(port, address), 'listening');
    this.endpoint = { address, port: this.#server.address().port };
  }

  /** Cuts all connections and refuses new ones, until `up()`. */
  async down() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.dropConnections();
    await closed;
  }

  dropConnections() {
    for (const socket of this.#sockets) socket.destroy();
  }

  async stop() {
    await this.down();
    if (this.#identity.owner === this) rmSync(this.serviceAccountDir, { recursive: true, force: true });
  }

  #write(name, text) {
    const path = join(this.serviceAccountDir, name);
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  }

  #serve(incoming, response) {
    const url = new URL(incoming.url, 'https://api');
    const [, namespace, resource = url.pathname.slice(1).replace('healthz', 'readyz'), name] =
      ROUTE.exec(url.pathname) ?? [];
    const params = Object.fromEntries(url.searchParams);
    const verb = params.watch ? 'watch' : name || resource === 'readyz' ? 'get' : 'list';
    const request = {
      verb,
      resource,
      namespace,
      name,
      params,
      metadataOnly: /PartialObjectMetadata/.test(incoming.headers.accept),
      bytes: 0,
    };
    this.requests.push(request);
    this.activity++;

    const fault = incoming.headers.authorization === `Bearer ${this.#identity.token}` ? this.intercept?.(request) : 401;
    if (fault === 'hang') return;
    if (!fault && this.onWrite && incoming.method !== 'GET')
      return void json(incoming).then((body) => {
        this.onWrite(incoming.method, url.pathname, body);
        response.end('{}');
      });
    if (!fault && verb === 'watch') return this.#watch(request, response);
    const answer = fault || this.#answer(request);
    const {
      status = 200,
      headers = {},
      body = failure(status),
    } = typeof answer === 'number' ? { status: answer } : answer;
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const gzip = text.length > GZIP_FROM_BYTES && /gzip/.test(incoming.headers['accept-encoding']);
    const bytes = gzip ? gzipSync(text, { level: 1 }) : Buffer.from(text);
    request.bytes = bytes.length;
    response
      .writeHead(status, {
        'content-type': 'application/json',
        ...(gzip && { 'content-encoding': 'gzip' }),
        ...headers,
      })
      .end(bytes);
  }

  #answer(request) {
    if (request.resource === 'readyz') return { body: 'ok' };
    const all = this.store.select(request);
    if (request.verb === 'get') return all[0] ? { body: all[0] } : 404;
    const { limit, resourceVersion, continue: token } = request.params;
    const from = Number(token ?? 0);
    // The real server's cache ignores `limit` too.
    const to = limit && resourceVersion !== '0' ? from + Number(limit) : all.length;
    const more = to < all.length && { continue: String(to), remainingItemCount: all.length - to };
    const items = all.slice(from, to).map((object) => (request.metadataOnly ? { metadata: object.metadata } : object));
    return { body: { metadata: { resourceVersion: String(this.store.version), ...more }, items } };
  }

  #watch(request, response) {
    const watch = {
      request,
      silent: false,
      write: (text) => {
        if (watch.silent || response.writableEnded) return;
        request.bytes += text.length;
        this.activity++;
        response.write(text);
      },
      end: () => watch.silent || response.end(),
      cut: () => response.destroy(),
    };
    const send = (type, whole) => {
      const object = request.metadataOnly && type !== 'ERROR' ? { metadata: whole.metadata } : whole;
      watch.write(`${JSON.stringify({ type, object })}\n`);
    };
    const onChange = ({ version, before, after }) => {
      if (selects(request, after)) send(selects(request, before) ? 'MODIFIED' : 'ADDED', after);
      else if (selects(request, before))
        send('DELETED', { ...before, metadata: { ...before.metadata, resourceVersion: String(version) } });
    };
    response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders();
    const from = Number(request.params.resourceVersion);
    if (from < this.store.oldest) {
      send('ERROR', failure(410));
      return response.end();
    }
    for (const change of this.store.history) if (change.version > from) onChange(change);
    const timer = setTimeout(watch.end, Number(request.params.timeoutSeconds ?? 1800) * 1000);
    this.store.listeners.add(onChange);
    this.watches.add(watch);
    response.on('close', () => {
      clearTimeout(timer);
      this.store.listeners.delete(onChange);
      this.watches.delete(watch);
    });
  }
}
