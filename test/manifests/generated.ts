// The chart's files that come from the agent's source. Making them needs no helm.
import { repoText } from './helm.ts';
import { alertsWithLists, dashboardWithLists } from './registry-lists.ts';
import { valuesSchema } from './values-schema.ts';

const ALERTS = 'manifests/chart/files/alerts.yaml';
const DASHBOARD = 'manifests/chart/files/dashboard.json';

/** What each should hold. */
export const generatedFiles = () => ({
  'manifests/chart/values.schema.json': `${JSON.stringify(valuesSchema(), null, 2)}\n`,
  [ALERTS]: alertsWithLists(repoText(ALERTS)),
  [DASHBOARD]: dashboardWithLists(repoText(DASHBOARD)),
});
