// Throughput on a real Temporal dev server. The agent waits, so this measures the cluster and not this machine's cores.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { startServer } from '../test/cluster/server.js';
import { newFolder, scene, SOLVE, startIn, storiesOf } from './scene.js';

const [TASKS, WAIT] = [12, 10];

async function tasksPerMinute(address, count) {
  const where = ['--temporal', address, '--queue', `bench-${count}`];
  const workers = Array.from({ length: count }, () => startIn(newFolder('worker'), 'worker', ...where));
  try {
    await Promise.all(workers.map((worker) => once(worker.stdout, 'data')));
    const [project, remote] = [scene({ stories: storiesOf(TASKS) }), newFolder('remote')];
    project.sh(`git init -q --bare '${remote}'`);
    const flags = [
      '--parallel',
      String(count),
      '--max-iterations',
      String(TASKS),
      '--gate',
      'true',
      '--remote',
      remote,
    ];
    const { milliseconds } = await project.pawl('run', ...where, ...flags, '--agent-cmd', `sleep ${WAIT}; ${SOLVE}`);
    return (TASKS * 60_000) / milliseconds;
  } finally {
    await Promise.all(workers.map(async (worker) => worker.kill() && once(worker, 'exit')));
  }
}

export async function* figures() {
  execFileSync('sh', [fileURLToPath(new URL('../test/cluster/install.sh', import.meta.url))]);
  const server = await startServer();
  try {
    for (const count of [1, 2, 4]) {
      const what = `${TASKS} tasks, an agent that waits ${WAIT} s, workers: ${count}`;
      yield { what, value: await tasksPerMinute(server.address, count), unit: 'tasks a minute' };
    }
  } finally {
    await server.close();
  }
}
