import type { Application } from '../model/application.ts';
import type { ApiQuestions, Inventory } from '../model/inventory.ts';
import { serviceLabel } from '../model/service.ts';
import type { WantedService } from '../model/settings.ts';
import type { Context } from './context.ts';
import { FollowedService } from './services.ts';

type Routing = Pick<WantedService, 'severity' | 'labels'>;

const routingOf = ({ severity, labels }: Routing = {}): Routing => ({
  ...(severity && { severity }),
  ...(labels && { labels }),
});

/** The Services of the setting `services`, with their backends. */
export class UserServices {
  readonly #context: Context;
  #wanted: WantedService[] = [];
  /** In the order of `#wanted`. */
  services: FollowedService[] = [];
  #suspects: string[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#followSetting();
  }

  read(): Pick<Inventory, 'services' | 'unusableServices'> {
    const services = this.services.flatMap((service, index) => {
      const wanted = this.#wanted[index];
      const info = service.info();
      // A probe of a port that is not there would page for a slip in the settings.
      if (!info || service.lacksPort) return [];
      const [port, uid] = [wanted?.port, service.uid];
      return {
        ...info,
        ...routingOf(wanted),
        ...(uid && { uid }),
        ...(typeof port === 'string' && { portName: port }),
      };
    });
    const unusableServices = this.services.flatMap((service, index) => {
      const unusable = service.unusable();
      return unusable ? { ...unusable, ...routingOf(this.#wanted[index]) } : [];
    });
    return unusableServices.length > 0 ? { services, unusableServices } : { services };
  }

  /** The same Services, for the path that walks their way. */
  applications(): Application[] {
    return this.#wanted.map(({ labels = {}, severity = 'critical', ...wanted }, index) => ({
      ...wanted,
      subject: this.services[index]?.label ?? serviceLabel(wanted),
      kind: 'Service',
      labels,
      severity,
      isInSettings: true,
    }));
  }

  update({ suspects, failingServices = [], visitedServices }: ApiQuestions): void {
    this.#followSetting();
    const visited = new Set(visitedServices);
    this.#wanted.forEach(({ namespace, name }, index) =>
      this.services[index]?.backends?.rest(visited.has(`${namespace}/${name}`)),
    );
    if (suspects.some((node) => !this.#suspects.includes(node)))
      for (const { backends } of this.services) backends?.readEarly();
    this.#suspects = suspects;
    for (const service of this.services) {
      for (const { label, since } of failingServices) {
        if (label !== service.label) continue;
        service.readAfter(since);
        service.backends?.readAfter(since);
      }
    }
  }

  /** What is known of a Service that stays is kept, since the API may be down. */
  #followSetting(): void {
    const { services } = this.#context.settings;
    if (services === this.#wanted) return;
    const left = new Map(this.#wanted.map((wanted, index) => [serviceLabel(wanted), this.services[index]]));
    this.#wanted = services;
    this.services = services.map((wanted) => {
      const known = left.get(serviceLabel(wanted));
      left.delete(serviceLabel(wanted));
      return known ?? new FollowedService(this.#context, wanted, { awaitsPort: true, withBackends: true });
    });
    for (const service of left.values()) service?.stop();
  }
}
