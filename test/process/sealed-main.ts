// Runs one scenario by its name, as the first process of a sealed namespace.
import { NON_INCIDENTS } from './sealed-non-incidents.ts';
import { OUTAGES } from './sealed-outages.ts';
import { isSealed } from './support/sealed.ts';

if (!isSealed()) throw new Error('this is not a sealed namespace');
const scenarios = { ...OUTAGES, ...NON_INCIDENTS };
await scenarios[process.argv[2]!]!();
process.exit(0);
process.exit(0);
