// A request and its response, whichever version of HTTP carries them.
import type { Failure } from '../model/check.ts';
import type { HttpMethod } from '../model/settings.ts';
import { failure } from './failure.ts';

/** A response is judged on this much of its body; the rest is not read. */
export const MAX_BODY_BYTES = 65_536;

export const closedEarly = (): Failure => failure('reset', 'connected, but closed before the response was whole');

export interface RequestHead {
  method: HttpMethod;
  path: string;
  headers: Record<string, string>;
}

export interface HttpResponse {
  /** 0 until the headers are in. */
  status: number;
  /** What Content-Length says, if the server sent it. */
  length?: number;
  body: Buffer[];
  certificateExpiry?: number;
}

/** Gathers a response, and has it judged once: at its end, at the limit, or as soon as `isEnough` says so. */
export class ResponseReader {
  readonly response: HttpResponse = { status: 0, body: [] };
  private readonly judge: (response: HttpResponse) => void;
  private readonly isEnough: ((response: HttpResponse) => boolean) | undefined;
  private bytes = 0;
  private isJudged = false;

  constructor(judge: ResponseReader['judge'], isEnough: ResponseReader['isEnough']) {
    this.judge = judge;
    this.isEnough = isEnough;
  }

  start(status: number, contentLength: string | undefined): void {
    this.response.status = status;
    if (contentLength !== undefined) this.response.length = Number(contentLength);
    if (this.isEnough?.(this.response)) this.end();
  }

  add(chunk: Buffer): void {
    if (this.isJudged) return;
    this.response.body.push(chunk);
    this.bytes += chunk.length;
    if (this.bytes >= MAX_BODY_BYTES || this.isEnough?.(this.response)) this.end();
  }

  end(): void {
    if (this.isJudged) return;
    this.isJudged = true;
    this.judge(this.response);
  }
}
