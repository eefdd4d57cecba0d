import type { ObservedCheck } from '../model/observation.ts';

/** Recordings of version 0.2.0 lack `toPod` and `params`, and have what those say in the targets of these paths. */
export function migrateCheck(check: ObservedCheck): ObservedCheck {
  const { path, target } = check;
  const toPod = path === 'pod' || (['mtu', 'bulk', 'idle'].includes(path) && target.startsWith('pod/'));
  const seconds = path === 'idle' && /(\d+)s$/.exec(target)?.[1];
  const name = path === 'dns' && /^(.*)@/.exec(target)?.[1];
  return {
    ...(toPod && { toPod }),
    ...(seconds && { params: { seconds: Number(seconds) } }),
    ...(name && { params: { name } }),
    ...check,
  };
}
