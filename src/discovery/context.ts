import type { Log } from '../model/log.ts';
import type { Settings } from '../config/schema.ts';
import type { ApiClient } from './api/client.ts';
import type { Problems } from './problems.ts';

/** What the parts of discovery share. */
export interface Context {
  settings: Settings;
  /** This agent's node. */
  node: string;
  client: ApiClient;
  problems: Problems;
  log: Log;
  /** By how much waits are longer for the cluster's size: 1 up to 300 nodes, and at most 12. */
  stretch(): number;
  /** To be called when something that the inventory is made from may have changed. */
  changed(): void;
}

export const stretchFor = (nodes: number): number => Math.min(Math.max(nodes / 300, 1), 12);

/** Between three quarters of `ms` and all of it, so that agents do not act in step. */
export const jittered = (ms: number): number => ms * (1 - Math.random() / 4);
