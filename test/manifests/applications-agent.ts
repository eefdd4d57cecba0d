// Runs beside the real API server: a pod agent's discovery, before and after its Service gets an annotation.
import { execFileSync } from 'node:child_process';
import { copyFileSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { ApiClient } from '../../src/discovery/api/client.ts';
import { Servers } from '../../src/discovery/api/servers.ts';
import { startClusterSource } from '../../src/discovery/cluster-source.ts';
import { Complaints } from '../../src/notify/complaints.ts';
import { settingsWith } from '../support/settings.ts';

const folder = process.env.HOME;
const kubectl = (words: string) => execFileSync('kubectl', words.split(' '));
writeFileSync(`${folder}/token`, kubectl('-n pathprobe create token pathprobe'));
copyFileSync(`${folder}/apiserver.crt`, `${folder}/ca.crt`);

const settings = settingsWith({ variant: 'pod', nodeName: 'n1', serviceAccountDir: folder, resolvConf: '/dev/null' });
const apiServer = { address: '127.0.0.1', port: 6443 };
const source = startClusterSource({ settings, apiServer, mayWatchCluster: true, log() {} });
const { applications } = source;

async function waysOf(subject: string) {
  for (let tries = 0; tries < 300; tries++) {
    applications.follow(applications.all());
    const ways = applications.waysOf({ subject });
    if (ways) return ways;
    await pause(100);
  }
}

const ingress = await waysOf('shop/ingress/front');
kubectl('-n shop annotate service web pathprobe.io/probe=true');
const service = await waysOf('shop/service/web');
const inspected = await applications.inspect({ subject: 'shop/ingress/front' }, true);

const client = new ApiClient(new Servers(apiServer, () => []), source.credentials);
const witness = { settings, client, log() {}, inventory: () => source.current() };
for (let agent = 0; agent < 2; agent++)
  await new Complaints(witness, () => applications.complaints()).step(new AbortController().signal);

console.log(JSON.stringify({ ingress, service, inspected, blindSpots: applications.blindSpots() }));
source.stop();
client.closeIdle();
