import { loadSettings as load } from '../../src/config/load.ts';
import { PATH_NAMES } from '../../src/registry.ts';

export const loadSettings = (args, env) => load(args, env, PATH_NAMES);

/** The defaults, with some fields replaced. */
export const settingsWith = (overrides = {}) => ({ ...loadSettings([], {}), ...overrides });
