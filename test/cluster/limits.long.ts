import { test } from 'vitest';
import { replay } from './replay.ts';
import { LIMITS } from './scenarios.ts';
import { withLab } from './with-lab.ts';

withLab();

test.each(LIMITS)('$fault is named $cause', (scenario) => replay(scenario));
