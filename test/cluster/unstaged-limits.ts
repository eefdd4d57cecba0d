// The lab has no cloud card, and its neighbour tables are the machine's. So these findings about w1 come from made-up figures.
import { decisionAfter, evidenceOf, meshFrom, OTHERS } from '../diagnosis/builders.ts';

const refused = { count: 9, seconds: 20 };
const shortages = [
  { resource: 'neighbours', of: 'ipv4', used: 1024, limit: 1024, refused },
  { resource: 'nic_conntrack', of: 'eth0', used: 90, limit: 100 },
  { resource: 'nic_link_local', of: 'eth0', used: 0, limit: 0, refused },
];

export const UNSTAGED_LIMITS = decisionAfter(
  10,
  evidenceOf(meshFrom('w1', OTHERS), { readings: { shortages } }),
).findings;
