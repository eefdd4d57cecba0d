import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { selfSignedCertificate } from '../../../src/demo/certificate.ts';
import { fivePathSettings } from '../../manifests/helm.ts';
import { API_NAME, DNS_VIP, WEB } from './addresses.ts';
import { ApiServer } from './api-server.ts';
import { Installation } from './installation.ts';
import { becomeFabric } from './network.ts';
import { createCommonObjects, shipped } from './objects.ts';
import { start, waitFor } from './processes.ts';
import type { Image } from './programs.ts';

export interface Images {
  today: Image;
  released: Image;
}

/** An image, and the path of its settings file. */
export interface Build extends Image {
  settings: string;
}

/** What the parts share. It all ends with the PID namespace that it runs in. */
export interface World {
  dir: string;
  builds: Record<'today' | 'released' | 'fivePaths', Build>;
  /** Scales a warm-up or a measurement: under 1 for a quick look. */
  seconds(nominal: number): number;
  /** Both start what they need when first asked. */
  api(): Promise<ApiServer>;
  installation(size: number): Promise<Installation>;
}

export async function createWorld(dir: string, images: Images, pace: number): Promise<World> {
  becomeFabric();
  const { cert, key } = selfSignedCertificate({ names: [API_NAME], addresses: [WEB] });
  const settings = shipped('ConfigMap', 'pathprobe').data['settings.yaml'] as string;
  const files = {
    'ca.crt': cert,
    'api.key': key,
    token: randomUUID(),
    'resolv.conf': `nameserver ${DNS_VIP}\nsearch pathprobe.svc.cluster.local svc.cluster.local cluster.local\n`,
    'settings.yaml': settings,
    // It refuses the keys that are newer.
    'released.yaml': '{}',
    'five-paths.yaml': stringify({ ...parse(settings), ...fivePathSettings() }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  mkdirSync(join(dir, 'names'));
  const log = join(dir, 'stand-ins.log');
  // It stands for thousands of machines, and must not wait its turn behind dozens of agents.
  start(
    ['nice', '-n', '-10', process.execPath, ...process.execArgv, join(import.meta.dirname, 'stand-ins.ts'), dir],
    log,
  ).on('exit', () => {
    throw new Error(`the stand-ins have died; see ${log}`);
  });
  await waitFor('the stand-ins', 60, () => readFileSync(log, 'utf8').includes('ready'));

  let started: Promise<ApiServer> | undefined;
  const api = (): Promise<ApiServer> =>
    (started ??= (async () => {
      const server = new ApiServer(dir);
      await server.start();
      await createCommonObjects(server);
      return server;
    })());

  const installations = new Map<number, Promise<Installation>>();
  async function install(size: number): Promise<Installation> {
    const installation = new Installation(await api(), size);
    await installation.load();
    return installation;
  }
  return {
    dir,
    builds: {
      today: { ...images.today, settings: join(dir, 'settings.yaml') },
      released: { ...images.released, settings: join(dir, 'released.yaml') },
      fivePaths: { ...images.today, settings: join(dir, 'five-paths.yaml') },
    },
    api,
    seconds: (nominal) => Math.ceil(nominal * pace),
    installation: (size) => installations.get(size) ?? installations.set(size, install(size)).get(size)!,
  };
}
