// An agent's HTTP server with a sample verdict, for a sealed network namespace. It ends by itself.
import { Callers } from '../../src/server/callers.ts';
import { serve } from '../server/http-support.ts';
import { ago, applicationFinding, clusterHistory, teamsCluster } from '../views/samples.ts';

const [address, key] = process.argv.slice(2);
const past = (subject, end) => ({ ...applicationFinding(subject), seenBy: [], start: ago(end + 60), end: ago(end) });
const findings = [past('shop/service/web', 600), past('bank/service/api', 900), past('shop/service/old', 6000)];
await serve(
  { cluster: async () => teamsCluster(), clusterHistory: async () => clusterHistory({ findings }) },
  { addresses: [address], port: 9473, callers: new Callers({ key: () => key }) },
);
setTimeout(() => process.exit(), 600_000);
