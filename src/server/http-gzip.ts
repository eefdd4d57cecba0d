import { constants, gzipSync } from 'node:zlib';
import type { Answer } from './http-routes.ts';

/** Metrics repeat themselves so much that the fastest level does nearly as well as the best. */
const GZIP = { level: constants.Z_BEST_SPEED };

function acceptsGzip(acceptEncoding: string): boolean {
  return acceptEncoding
    .toLowerCase()
    .split(',', 20)
    .map((entry) => entry.replaceAll(' ', '').split(';q='))
    .some(([coding, quality = '1']) => coding === 'gzip' && Number(quality) > 0);
}

export function compressed(answer: Answer, acceptEncoding = ''): Answer {
  const headers = { ...answer.headers, vary: 'Accept-Encoding' };
  if (!acceptsGzip(acceptEncoding)) return { ...answer, headers };
  return { ...answer, headers: { ...headers, 'content-encoding': 'gzip' }, body: gzipSync(answer.body, GZIP) };
}
