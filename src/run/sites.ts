import { messageOf } from '../core/errors.ts';
import { digest } from '../core/text.ts';
import { Services } from '../judge/services.ts';
import { Site, type Surroundings } from '../judge/site.ts';
import type { Watchdog } from '../system/watchdog.ts';

export const workspaceName = (slot: number): string => (slot === 0 ? 'workspace' : `workspace-${slot}`);

/** A run's checkouts, each made when it is first needed. Those that can be in use at once have services of their own. */
export class Sites {
  readonly judge: Site;
  readonly #around: Surroundings;
  readonly #watchdog: Watchdog;
  readonly #prefix: string;
  readonly #services: Map<string, Services>;
  readonly #workspaces: { site: Site; busy: boolean }[] = [];

  /** A worker has several `Sites` for one run. They keep their services in one map, told apart by `prefix`. */
  constructor(around: Surroundings, watchdog: Watchdog, { prefix = '', services = new Map<string, Services>() } = {}) {
    this.#prefix = prefix;
    this.#services = services;
    this.#around = around;
    this.#watchdog = watchdog;
    this.judge = this.named('judge');
  }

  named(name: string, around = this.#around): Site {
    return new Site(around, name, () =>
      this.#servicesFor(this.#around.settings.parallel > 1 ? this.#prefix + name : 'judge'),
    );
  }

  async inWorkspace<T>(work: (site: Site, slot: number) => Promise<T>): Promise<T> {
    const free = this.#workspaces.findIndex(({ busy }) => !busy);
    const slot = free === -1 ? this.#workspaces.length : free;
    const workspace = (this.#workspaces[slot] ??= { site: this.named(workspaceName(slot)), busy: true });
    workspace.busy = true;
    return work(workspace.site, slot).finally(() => (workspace.busy = false));
  }

  async stopServices(warn: (message: string) => void): Promise<void> {
    await Promise.all(
      [...this.#services.values()].map((each) => each.stop().catch((error: unknown) => warn(messageOf(error)))),
    );
  }

  #servicesFor(name: string): Services {
    const { repo, home, settings } = this.#around;
    // Without a name of its own, Compose would give every site the same containers.
    const compose = settings.parallel > 1 ? { COMPOSE_PROJECT_NAME: `pawl-${digest(home).slice(0, 8)}-${name}` } : {};
    const services =
      this.#services.get(name) ?? new Services(repo.root, this.#watchdog, { PAWL_SITE: name, ...compose });
    this.#services.set(name, services);
    return services;
  }
}
