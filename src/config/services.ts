// The entries of the setting `services`.
import * as v from 'valibot';
import type { WantedService } from '../model/settings.ts';
import { SEVERITIES } from '../model/terms.ts';
import { parsePort } from './addresses.ts';
import { checkLabels } from './check-labels.ts';
import { block, choice, isBlock, matching, scalar, type Field } from './fields.ts';

const NAME = /^([a-z0-9-]{1,63})\/([a-z0-9-]{1,63}):([a-z0-9-]{1,63})$/;

function parseName(text: string): WantedService | undefined {
  const [, namespace, name, given] = NAME.exec(text) ?? [];
  if (!namespace || !name || !given) return undefined;
  const port = /[a-z]/.test(given) ? given : parsePort(given);
  return port === undefined ? undefined : { namespace, name, port };
}

export const serviceText = scalar('namespace/name:port, as shop/cart:8080 or shop/cart:http', parseName, {
  form: { pattern: NAME },
});

/** It goes into a request line, so it has only visible ASCII characters, and no fragment. */
export const httpPath = matching(
  'a path of at most 200 characters that starts with "/" and has no space or "#", as /healthz',
  /^\/[!"$-~]{0,199}$/,
);

export const serviceBlock = v.pipe(
  block({
    name: serviceText,
    severity: v.optional(choice(SEVERITIES)),
    labels: v.optional(checkLabels),
    path: v.optional(httpPath),
  }),
  v.transform(({ name, ...options }): WantedService => ({ ...name, ...options })),
);

export const wantedService: Field<WantedService> = v.lazy((input) => (isBlock(input) ? serviceBlock : serviceText));
