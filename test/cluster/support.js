// A project with a bare remote, and workers that each have a folder and a PAWL_HOME of their own.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { BRANCH, PAWL, project, until, writeFiles } from '../support/project.js';

export function clusterProject(server, options) {
  const p = project(options);
  const [remote, queue] = [join(p.folder, 'remote.git'), randomUUID()];
  p.git('init', '--quiet', '--bare', remote);
  p.git('remote', 'add', 'origin', remote);
  const where = ['--temporal', server.address, '--queue', queue];
  const attach = (...flags) => p.start('run', ...where, '--remote', 'origin', '--worker-timeout', '20s', ...flags);

  async function worker(name, { flags = [], env = {}, files = {} } = {}) {
    const cwd = join(p.folder, name);
    mkdirSync(cwd, { recursive: true });
    writeFiles(cwd, files);
    const own = { ...p.env, PAWL_HOME: `${cwd}-home`, WORKER: name, ...env };
    const started = p.launch(process.execPath, [PAWL, 'worker', ...where, ...flags], { cwd, env: own });
    await until(() => started.result.stdout.includes(' serves ') || started.child.exitCode !== null);
    if (started.child.exitCode !== null) throw new Error(started.result.output);
    return started;
  }

  /** The history of each execution, oldest first. */
  async function histories() {
    const found = [];
    for await (const each of server.client.workflow.list({ query: `TaskQueue = '${queue}'` })) found.push(each);
    const fetched = ({ workflowId, runId }) => server.client.workflow.getHandle(workflowId, runId).fetchHistory();
    return Promise.all(found.toSorted((a, b) => a.startTime - b.startTime).map(fetched));
  }

  return Object.assign(p, {
    remote,
    where,
    attach,
    worker,
    histories,
    async workflow() {
      const found = [];
      await until(async () => {
        for await (const each of server.client.workflow.list({ query: `TaskQueue = '${queue}'` })) found.push(each);
        return found.length > 0;
      });
      return server.client.workflow.getHandle(found[0].workflowId);
    },
    /** On a busy machine the cluster may not answer in time, and the command then says so. */
    async status() {
      let told;
      await until(async () => !(told = await p.pawl('status', '--json')).stderr.includes('last seen'));
      return JSON.parse(told.stdout);
    },
    seen: (type) => (existsSync(join(p.root, '.git/pawl/latest')) ? p.events(type) : []),
    pushed: () =>
      p.git('-C', remote, 'log', '--reverse', '--format=%s', `${p.git('rev-parse', 'main')}..${BRANCH}`).split('\n'),
  });
}

/** Every string and payload in a history, as text. */
export function textIn(value) {
  if (value instanceof Uint8Array) {
    return (value[0] === 0x1f && value[1] === 0x8b ? gunzipSync(value) : Buffer.from(value)).toString();
  }
  return typeof value === 'object' && value ? Object.values(value).map(textIn).join('\n') : String(value);
}
