// The chart's files that come from the agent's source. Making them needs no helm.
import { valuesSchema } from './values-schema.ts';

/** What each should hold. */
export const generatedFiles = () => ({
  'manifests/chart/values.schema.json': `${JSON.stringify(valuesSchema(), null, 2)}\n`,
});
