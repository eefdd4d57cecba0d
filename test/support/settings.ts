import { loadSettings } from '../../src/config/load.ts';

/** The defaults, with some fields replaced. */
export const settingsWith = (overrides = {}) => ({ ...loadSettings([], {}), ...overrides });
