import { beforeEach } from 'vitest';
import { attempt, CLUSTER } from './lab.ts';

const LAB_HEALTH =
  'date; grep -H some /proc/pressure/*; grep -E "took too long|slow" /run/lab/etcd.log | tail -n 20 | sed -E "s/ request .* took / took /"';

// The lab's logs end with it. These tell a false alarm from a control plane that really stalled.
beforeEach(({ onTestFailed }) => {
  onTestFailed(async () => console.error((await attempt(CLUSTER, ['exec', 'sh', '-c', LAB_HEALTH])).stdout));
});
