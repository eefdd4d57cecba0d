// The parts of the settings that the rest of the model names. Their whole is derived in src/config/schema.ts.
import type { Severity } from './terms.ts';

/** Written `namespace/name:port`. */
export interface ServiceName {
  namespace: string;
  name: string;
  port: number;
}

/** An entry of `services`. */
export interface WantedService extends Omit<ServiceName, 'port'> {
  /** Its number, or its name in the Service. */
  port: number | string;
  severity?: Severity;
  labels?: Record<string, string>;
  /** For a GET, besides the connects. */
  path?: string;
}

export const DEFAULT_DEBUG_IMAGE = 'nicolaka/netshoot:v0.14';

export const HTTP_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'] as const;
export type HttpMethod = (typeof HTTP_METHODS)[number];
