import { plain } from '../../util/text.ts';

/** The API server answered, but not with what was asked for. */
export class StatusError extends Error {
  readonly status: number;

  constructor(status: number, reason = '') {
    super(`the API server answered ${status}${reason ? ` (${plain(reason, 120)})` : ''}`);
    this.status = status;
  }
}

/** No request was sent: the connect or the handshake failed. */
export class ConnectError extends Error {}

/** The answer cannot be used: it is cut short, too large, of the wrong shape or empty when it cannot be. */
export class MalformedError extends Error {}

export const statusOf = (error: unknown): number | undefined =>
  error instanceof StatusError ? error.status : undefined;
