import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Settings } from '../core/settings.ts';
import type { Problem } from '../core/verdict.ts';
import { Checkout } from '../system/checkout.ts';
import { emptyFolder, entryAt, realPath } from '../system/files.ts';
import type { Repo } from '../system/git.ts';
import { withoutModelKeys } from '../system/home-paths.ts';
import { inheritedEnvironment, type Environment, type Launch } from '../system/process.ts';
import { confine, type Sandbox } from '../system/sandbox.ts';
import { runShell, shell } from '../system/shell.ts';
import { listFiles } from '../system/trees.ts';
import { policyFor, type Runner } from './access.ts';
import { copyPaths, DependencyCache, stampOf } from './dependencies.ts';
import { isManifest } from './layout.ts';
import { reachOf } from './reach.ts';
import type { Services } from './services.ts';

/** What agents and the judge work within. The run keeps it up to date when the user edits the settings. */
export interface Surroundings {
  repo: Repo;
  /** The folder that holds this repository's checkouts. */
  home: string;
  settings: Settings;
  sandbox: Sandbox | null;
  /** Gate and checks as the user wrote them. */
  userCommands: string[];
  /** Files that nothing in the sandbox may read, beyond the usual ones. */
  secrets?: string[];
  signal: AbortSignal;
}

/** A checkout that is ready to run things in: with its dependencies, a port, a temporary folder and the sandbox. */
export class Site {
  readonly around: Surroundings;
  readonly checkout: Checkout;
  /** For files that pass between Pawl and what it runs here, such as test reports. */
  readonly scratch: string;
  readonly #temporary: string;
  readonly #cache: DependencyCache;
  readonly #services: () => Services;
  #variables: Environment = {};
  /** The commit at which it was last opened. */
  commit: string | null = null;
  /** The tracked files that `setup` or `copy` last changed, and that were put back. */
  undone: string[] = [];

  constructor(around: Surroundings, name: string, services: () => Services) {
    const home = join(around.home, name);
    this.around = around;
    this.#services = services;
    this.checkout = new Checkout(around.repo, home);
    this.scratch = join(home, 'scratch');
    this.#temporary = join(home, 'tmp');
    this.#cache = new DependencyCache(this.checkout.path, join(home, 'dependencies'));
  }

  /** Brings the site to `commit`, with nothing left of what ran here before. Returns the problem if `setup` fails. */
  async open(commit: string): Promise<Problem | null> {
    const { repo, settings, signal } = this.around;
    const key = await this.#layerKey(commit);
    await this.checkout.reset(commit, this.#cache.worthKeeping(key), signal);
    this.commit = commit;
    await this.renew();
    if (settings.setup === null && settings.copy.length === 0) return null;

    let problem: Problem | null = null;
    if (!(await this.#cache.restore(key))) {
      await copyPaths(
        repo.root,
        this.checkout.path,
        settings.copy.filter((path) => entryAt(join(repo.root, path))),
        true,
      );
      problem = await this.#setUp();
      if (!problem) await this.#cache.save(key, await this.checkout.untracked());
      this.undone = await this.checkout.changed();
    }
    // An install script may have changed tracked files.
    await this.checkout.restore(commit, signal);
    return problem;
  }

  /** Resets the services, and takes a new port and an empty temporary folder. */
  async renew(): Promise<void> {
    emptyFolder(this.#temporary);
    this.#variables = await this.#services().reset(this.around.settings, this.around.signal);
  }

  /** Removes every untracked file and report now, rather than when the site is next opened. */
  async wipe(commit: string): Promise<void> {
    await this.checkout.reset(commit);
    for (const folder of [this.#temporary, this.scratch]) emptyFolder(folder);
  }

  environment(runner: Runner): Environment {
    const inherited = inheritedEnvironment();
    const own = runner === 'agent' ? inherited : { ...withoutModelKeys(inherited), CI: '1' };
    return { ...own, ...this.#variables };
  }

  /** How to start `argv` here. `command` is the user's own text for it, if they wrote it. */
  launch(runner: Runner, argv: string[], env: Environment, command: string): Launch {
    const { repo, settings, sandbox, home } = this.around;
    const launch = { argv, cwd: this.checkout.path, env };
    if (!sandbox) return launch;
    const own = [this.checkout.path, this.scratch];
    const pawlHome = realPath(join(home, '..'));
    const policy = policyFor({ runner, repo, settings, env, pawlHome, own, temporary: this.#temporary, command });
    return confine(sandbox, launch, { ...policy, secret: [...policy.secret, ...(this.around.secrets ?? [])] });
  }

  async #setUp(): Promise<Problem | null> {
    const { settings, signal } = this.around;
    const command = settings.setup;
    if (command === null) return null;
    const launch = this.launch('setup', shell(command), this.environment('setup'), command);
    const { code, timedOut, output } = await runShell(launch, { timeout: settings.gateTimeout, signal });
    if (code === 0 && !timedOut) return null;
    return {
      kind: 'setup',
      message: `setup (\`${command}\`) ${timedOut ? 'timed out' : `exits ${code}`}`,
      command,
      output,
    };
  }

  /** Changes whenever `copy` or `setup` could give something else. */
  async #layerKey(commit: string): Promise<string> {
    const { repo, settings } = this.around;
    const inputs: unknown[] = [
      settings.setup,
      settings.env,
      settings.copy.map((path) => stampOf('/', [realPath(join(repo.root, path))])),
    ];
    if (settings.setup !== null) {
      const [files, reach] = await Promise.all([listFiles(repo, commit), reachOf(repo, commit, [settings.setup])]);
      const words = new Set(reach.text.split(/[\s=<;&|'"]+/).map((word) => word.replace(/^\.\//, '')));
      inputs.push([...files].filter(([path]) => isManifest(path) || reach.harness.has(path) || words.has(path)));
    }
    return createHash('sha1').update(JSON.stringify(inputs)).digest('hex');
  }
}
