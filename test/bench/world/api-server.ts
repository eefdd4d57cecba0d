import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { API_ENDPOINTS, API_NAME, API_VIP } from './addresses.ts';
import { start, waitFor } from './processes.ts';
import { API_SERVER, ETCD } from './programs.ts';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- Kubernetes objects, of which only a few fields are touched
export type Json = Record<string, any>;

const ETCD_URL = 'http://127.0.0.1:2379';
/** etcd takes 128 operations and 1.5 MiB in one transaction. */
const BATCH = { operations: 128, bytes: 1 << 20 };
const PREFIXES: Record<string, string> = {
  Node: 'minions',
  Pod: 'pods',
  EndpointSlice: 'endpointslices',
  DaemonSet: 'daemonsets',
};

const base64 = (value: string): string => Buffer.from(value).toString('base64');
const keyOf = ({ kind, metadata }: Json): string =>
  base64(['/registry', PREFIXES[kind], metadata.namespace, metadata.name].filter(Boolean).join('/'));

/** A real etcd and kube-apiserver, with no controllers: nothing removes the Nodes that have no kubelet. */
export class ApiServer {
  private readonly adminToken = randomUUID();
  /** Of the last write of each kind. */
  private readonly revisions = new Map<string, number>();
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  async start(): Promise<void> {
    const at = (name: string): string => join(this.dir, name);
    writeFileSync(
      at('sa.key'),
      generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
    );
    writeFileSync(
      at('tokens.csv'),
      `${this.adminToken},admin,1,system:masters\n${readFileSync(at('token'), 'utf8')},pathprobe,2\n`,
    );
    // /run is memory, and this namespace's own.
    start(
      [ETCD, '--data-dir=/run/etcd', `--listen-client-urls=${ETCD_URL}`, `--advertise-client-urls=${ETCD_URL}`],
      at('etcd.log'),
    );
    start(
      [
        API_SERVER,
        `--etcd-servers=${ETCD_URL}`,
        '--bind-address=0.0.0.0',
        '--secure-port=443',
        `--advertise-address=${API_ENDPOINTS[0]}`,
        '--endpoint-reconciler-type=none',
        '--service-cluster-ip-range=10.96.0.0/16',
        `--tls-cert-file=${at('ca.crt')}`,
        `--tls-private-key-file=${at('api.key')}`,
        `--token-auth-file=${at('tokens.csv')}`,
        '--authorization-mode=RBAC',
        `--service-account-key-file=${at('sa.key')}`,
        `--service-account-signing-key-file=${at('sa.key')}`,
        `--service-account-issuer=https://${API_NAME}`,
      ],
      at('apiserver.log'),
    );
    await waitFor(
      'the API server',
      120,
      async () =>
        (await this.open('GET', '/readyz')).resume().statusCode === 200 &&
        this.call('GET', '/api/v1/namespaces/default/services/kubernetes'),
    );
  }

  open(method: string, path: string, options: { body?: Json; accept?: string } = {}): Promise<IncomingMessage> {
    const headers = {
      authorization: `Bearer ${this.adminToken}`,
      'content-type': 'application/json',
      accept: options.accept ?? '*/*',
    };
    return new Promise((resolve, reject) => {
      request(
        { host: API_VIP, servername: API_NAME, ca: readFileSync(join(this.dir, 'ca.crt')), method, path, headers },
        resolve,
      )
        .on('error', reject)
        .end(options.body && JSON.stringify(options.body));
    });
  }

  async call(method: string, path: string, body?: Json): Promise<Json> {
    const response = await this.open(method, path, { body });
    const answer = await text(response);
    if (response.statusCode! >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return JSON.parse(answer) as Json;
  }

  /** With `dryRun`, the result is what the API server would have stored: defaults, managed fields and all. */
  create(object: Json, dryRun = false): Promise<Json> {
    const {
      apiVersion,
      kind,
      metadata: { namespace },
    } = object;
    const path = `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase()}s`;
    return this.call('POST', `${path}?fieldManager=kube-controller-manager${dryRun ? '&dryRun=All' : ''}`, object);
  }

  /** Straight into etcd, which takes seconds where the API would take minutes. The API server serves them like any others. */
  async store(objects: Json[], deleted: Json[] = []): Promise<void> {
    let batch: Json[] = [];
    let bytes = 0;
    const kinds = new Set<string>();
    const flush = async (): Promise<void> => {
      const response = await fetch(`${ETCD_URL}/v3/kv/txn`, {
        method: 'POST',
        body: JSON.stringify({ success: batch }),
      });
      const answer = await response.text();
      if (!response.ok) throw new Error(`etcd: ${answer}`);
      const revision = Number((JSON.parse(answer) as Json).header.revision);
      for (const kind of kinds) this.revisions.set(kind, Math.max(revision, this.revisions.get(kind) ?? 0));
      kinds.clear();
      [batch, bytes] = [[], 0];
    };
    for (const [index, object] of [...objects, ...deleted].entries()) {
      const value = index < objects.length ? base64(JSON.stringify(object)) : undefined;
      batch.push(
        value ? { requestPut: { key: keyOf(object), value } } : { requestDeleteRange: { key: keyOf(object) } },
      );
      kinds.add(object.kind);
      bytes += value?.length ?? 0;
      if (batch.length === BATCH.operations || bytes > BATCH.bytes) await flush();
    }
    if (batch.length > 0) await flush();
  }

  /** Until the API server's cache has all that was stored. */
  async caughtUp(): Promise<void> {
    for (const [kind, path] of [
      ['Pod', '/api/v1/pods'],
      ['EndpointSlice', '/apis/discovery.k8s.io/v1/endpointslices'],
    ] as const) {
      const query = `resourceVersion=${this.revisions.get(kind)}&resourceVersionMatch=NotOlderThan&fieldSelector=metadata.name=none`;
      await waitFor("the API server's cache", 120, () => this.call('GET', `${path}?${query}`));
    }
  }
}
