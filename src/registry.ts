import { SHARED_CAUSES } from './causes/index.ts';
import { Registry } from './engine/path-registry.ts';
import { PATHS } from './paths/index.ts';

export const REGISTRY = new Registry(PATHS, SHARED_CAUSES);

export const PATH_NAMES = PATHS.map(({ name }) => name);
