// The settings of a running agent, which follow their file.
import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../model/log.ts';
import { isShortage, messageOf } from '../util/errors.ts';
import { listOf } from '../util/text.ts';
import { stampOf } from './file-stamp.ts';
import { type Environment, loadSettings, settingsFileOf } from './load.ts';
import { type Key, KEYS, type Settings } from './schema.ts';

/** These take effect with no restart. The chart leaves the same ones out of its checksum. */
export const LIVE_KEYS: Key[] = ['custom', 'services', 'dnsNames', 'disable', 'commands', 'debugImage'];

export class LiveSettings {
  /** One object for the life of the process: a reload replaces its `LIVE_KEYS`. */
  readonly settings: Settings;
  /** Why the file was refused when it was last read. */
  problem: string | undefined;
  /** Called when the settings, or the problem with them, have changed. */
  onChange: () => void = () => {};
  readonly #load: () => Settings;
  readonly #log: Log;
  readonly #file: string | undefined;
  /** Of the file as it was last read, and as it was at the last poll. */
  #readStamp: string | undefined;
  #seenStamp: string | undefined;
  #awaitingRestart: Key[] = [];

  /** Throws if the settings are bad: at the start there are no good ones to keep. */
  constructor(args: string[], env: Environment, paths: string[], log: Log) {
    this.#load = () => loadSettings(args, env, paths);
    this.#log = log;
    this.#file = settingsFileOf(args, env);
    this.#readStamp = this.#stamp();
    this.settings = this.#load();
  }

  /** Reloads if the file has changed, and has been at rest since the last call. */
  poll(): void {
    const stamp = this.#stamp();
    // A file that is written in place is empty for a moment, and an empty file is valid.
    const isAtRest = stamp === this.#seenStamp;
    this.#seenStamp = stamp;
    if (isAtRest && stamp !== this.#readStamp) this.reload();
  }

  /** Reads the settings again. Bad ones change nothing. */
  reload(): void {
    this.#readStamp = this.#stamp();
    let next: Settings;
    try {
      next = this.#load();
    } catch (error) {
      return this.#refuse(error);
    }
    const differing = KEYS.filter((key) => !isDeepStrictEqual(next[key], this.settings[key]));
    const changed = differing.filter((key) => LIVE_KEYS.includes(key));
    const awaitingRestart = differing.filter((key) => !LIVE_KEYS.includes(key));
    const wasRefused = this.problem !== undefined;
    Object.assign(this.settings, Object.fromEntries(changed.map((key) => [key, next[key]])));
    this.problem = undefined;

    // Only keys are logged: a value may be a secret.
    if (changed.length > 0 || wasRefused) {
      this.#log('info', 'settings_reloaded', { file: this.#file, changed });
      this.onChange();
    }
    if (awaitingRestart.some((key) => !this.#awaitingRestart.includes(key)))
      this.#log('warn', 'settings_need_restart', { file: this.#file, keys: awaitingRestart });
    this.#awaitingRestart = awaitingRestart;
  }

  /** For the report. */
  notices(): string[] {
    const notices: string[] = [];
    if (this.problem !== undefined) {
      notices.push(
        `The last good settings stay in force, and no new agent can start, until this is fixed: ${this.problem}`,
      );
    }
    if (this.#awaitingRestart.length > 0)
      notices.push(`The change to ${listOf(this.#awaitingRestart)} takes effect when this agent restarts.`);
    return notices;
  }

  #refuse(error: unknown): void {
    if (isShortage(error)) {
      // That says nothing of the file, so the next poll tries again.
      this.#readStamp = undefined;
      return;
    }
    this.problem = messageOf(error);
    this.#log('warn', 'settings_rejected', { problem: this.problem });
    this.onChange();
  }

  #stamp(): string | undefined {
    return this.#file === undefined ? undefined : stampOf(this.#file);
  }
}
