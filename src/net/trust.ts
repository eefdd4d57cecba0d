import { readFileSync, statSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import { codeOf } from '../util/errors.ts';

/** X25519 first: it is the cheapest by far. */
const CURVES = 'X25519:P-256:P-384:P-521';

/** One entry for each CA file in the settings. Building a context costs far more than a probe. */
const byFile = new Map<string, { stamp: string; context: SecureContext }>();
let publicRoots: SecureContext | undefined;

/** Trusts the CAs in this file as it now is, or without one Node's own list. */
export function trustFor(caFile: string | undefined): SecureContext {
  if (caFile === undefined) return (publicRoots ??= createSecureContext({ ecdhCurve: CURVES }));
  try {
    const { ino, size, ctimeMs } = statSync(caFile);
    const stamp = `${ino} ${size} ${ctimeMs}`;
    const known = byFile.get(caFile);
    if (known?.stamp === stamp) return known.context;
    const ca = readFileSync(caFile);
    if (!ca.includes('CERTIFICATE-----')) throw new Error(`the CA file ${caFile} holds no PEM certificate`);
    const context = createSecureContext({ ca, ecdhCurve: CURVES });
    byFile.set(caFile, { stamp, context });
    return context;
  } catch (error) {
    const code = codeOf(error);
    if (code === undefined || code === 'EMFILE' || code === 'ENFILE') throw error;
    // Without its code, since a file's EACCES would pass for a firewall's.
    throw new Error(`cannot read the CA file ${caFile} (${code})`, { cause: error });
  }
}
