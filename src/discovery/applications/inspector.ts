// A fresh look at one application, for a visit or for a failure.
import type { Application, ApplicationSource, Ways } from '../../model/application.ts';
import type { Context } from '../context.ts';
import { readOpenIncidentsOf } from '../open-incidents.ts';
import { otherKindsReader } from '../policy-kinds.ts';
import type { Catalog } from './catalog.ts';
import type { Follower } from './follower.ts';
import { guardOf } from './guard.ts';
import { objectsFrom, type Api, type Objects } from './objects.ts';
import { Ownership, PROOF_MS } from './ownership.ts';
import { pacedApi } from './paced.ts';
import { withReasons } from './reasons.ts';
import { buildWays } from './ways.ts';

const READS_PER_SECOND = 20;

export class Inspector {
  readonly #context: Context;
  readonly #catalog: () => Catalog | undefined;
  readonly #follower: Follower;
  readonly #signal: AbortSignal;
  readonly #api: Api;
  readonly #ownership: Ownership;
  readonly #otherKinds: ReturnType<typeof otherKindsReader>;
  readonly #underWay = new Map<string, Promise<Ways | undefined>>();

  constructor(context: Context, catalog: () => Catalog | undefined, follower: Follower, signal: AbortSignal) {
    this.#context = context;
    this.#catalog = catalog;
    this.#follower = follower;
    this.#signal = signal;
    this.#api = pacedApi(context, READS_PER_SECOND);
    this.#ownership = new Ownership(context, this.#api, signal, false);
    this.#otherKinds = otherKindsReader(this.#api);
  }

  inspect(application: Application, needsReasons: boolean): Promise<Ways | undefined> {
    const key = `${application.subject} ${needsReasons}`;
    const look =
      this.#underWay.get(key) ??
      this.#look(application, needsReasons)
        .catch(() => undefined)
        .finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, look);
    return look;
  }

  openIncidentsOf(application: Application): ReturnType<ApplicationSource['openIncidentsOf']> {
    return readOpenIncidentsOf(application, this.#api, this.#signal).catch(() => undefined);
  }

  async #look(application: Application, needsReasons: boolean): Promise<Ways> {
    const { node, settings } = this.#context;
    const { slices, controllers } = this.#follower;
    this.#ownership.keepOnly((_, idleMs) => idleMs < 3 * PROOF_MS);
    const fresh = objectsFrom(this.#api, this.#signal);
    const objects: Objects = {
      ...fresh,
      endpoints: async (name) => ({ ...(await fresh.endpoints(name)), changedAt: slices.changedAt(name) }),
      servicesAt: (addresses) => controllers.servicesAt(addresses, (name) => fresh.service(name)),
    };
    const guard = application.isInSettings
      ? undefined
      : guardOf(this.#context, this.#ownership, (host) => this.#catalog()?.routesFor(host) ?? []);
    const { ways, skipped } = await buildWays(application, objects, { guard, node });
    if (!needsReasons) return { ways, skipped };
    const prober = settings.podName ? { namespace: settings.namespace, name: settings.podName } : undefined;
    const explained = await Promise.all(ways.map((way) => withReasons(way, prober, this.#api, this.#signal)));
    // The checks of the setting `services` raise their own doubt.
    const hasOtherKinds = !application.isInSettings && (await this.#otherKinds(this.#signal));
    return { ways: hasOtherKinds ? explained.map((way) => ({ ...way, hasOtherKinds })) : explained, skipped };
  }
}
