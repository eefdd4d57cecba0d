import type { ApiQuestions, Inventory } from '../model/inventory.ts';
import { serviceLabel } from '../model/service.ts';
import type { WantedService } from '../model/settings.ts';
import { Backends } from './backends.ts';
import type { Context } from './context.ts';
import { FollowedService } from './services.ts';

interface Followed {
  wanted: WantedService;
  service: FollowedService;
  backends: Backends;
}

/** The Services of the setting `services`, with their backends. */
export class UserServices {
  readonly #context: Context;
  #wanted: WantedService[] = [];
  #followed: Followed[] = [];
  #suspects: string[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#followSetting();
  }

  get services(): FollowedService[] {
    return this.#followed.map(({ service }) => service);
  }

  async firstAttempt(): Promise<void> {
    const tasks = this.#followed.flatMap(({ service, backends }) => [service.task, backends.task]);
    await Promise.all(tasks.map(({ firstAttempt }) => firstAttempt));
  }

  read(): Pick<Inventory, 'services' | 'unusableServices'> {
    const services = this.#followed.flatMap(({ wanted: { severity }, service, backends }) => {
      const info = service.info(backends);
      // A probe of a port that is not there would page for a slip in the settings.
      if (!info || service.lacksPort) return [];
      return severity ? { ...info, severity } : info;
    });
    const unusableServices = this.#followed.flatMap(({ service }) => service.unusable() ?? []);
    return unusableServices.length > 0 ? { services, unusableServices } : { services };
  }

  update({ suspects, failingServices = [] }: ApiQuestions): void {
    this.#followSetting();
    if (suspects.some((node) => !this.#suspects.includes(node)))
      for (const { backends } of this.#followed) backends.readEarly();
    this.#suspects = suspects;
    for (const { service, backends } of this.#followed) {
      for (const { label, since } of failingServices) {
        if (label !== service.label) continue;
        service.readAfter(since);
        backends.readAfter(since);
      }
    }
  }

  stop(): void {
    this.#followed.forEach(stopReading);
  }

  /** What is known of a Service that stays is kept, since the API may be down. */
  #followSetting(): void {
    const { services } = this.#context.settings;
    if (services === this.#wanted) return;
    this.#wanted = services;
    const left = new Map(this.#followed.map((followed) => [serviceLabel(followed.wanted), followed]));
    this.#followed = services.map((wanted) => {
      const known = left.get(serviceLabel(wanted));
      left.delete(serviceLabel(wanted));
      if (known) return { ...known, wanted };
      const service = new FollowedService(this.#context, wanted, { awaitsPort: true });
      return { wanted, service, backends: new Backends(this.#context, wanted) };
    });
    left.forEach(stopReading);
  }
}

function stopReading({ service, backends }: Followed): void {
  service.task.stop();
  backends.task.stop();
}
