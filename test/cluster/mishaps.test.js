// A real Temporal server and real workers. The agents are scripted.
import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { story, until } from '../support/project.js';
import { startServer } from './server.js';
import { clusterProject } from './support.js';

let server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.close());

test('a workflow that is cancelled keeps its work, and one that is terminated is not forgotten for want of a judge', async () => {
  const p = clusterProject(server, {
    stories: [story('A'), story('B')],
    agent:
      'spend 1; case $N in 1) touch half;; 2) await_file go; solve; exit;; esac; echo x > "$SHARED/at-$N"; [ $N = 4 ] || sleep 300; solve',
  });
  const worker = await p.worker('both');
  const first = p.attach();
  await until(() => p.shared('at-1'));
  await (await p.workflow()).cancel();
  expect(await first.done).toMatchObject({ code: 130, stdout: expect.stringContaining('its workflow was cancelled') });

  const second = p.attach();
  await until(() => p.calls().length === 2);
  second.child.kill('SIGKILL');
  p.release('go');
  await until(() => p.shared('at-3'));
  worker.child.kill('SIGTERM');
  await worker.done;
  await (await p.workflow()).terminate();
  expect((await p.pawl('status')).stderr).toContain('as it was last seen');

  await p.worker('both');
  expect(await p.status()).toMatchObject({ outcome: 'interrupted', spent: { usd: 3 } });
  expect([(await p.run()).code, p.landed().length, p.files().includes('half')]).toEqual([0, 2, true]);
});

test('finished work waits for a remote that is away, and services come up once and go down with the run', async () => {
  const p = clusterProject(server, {
    settings: { services: { up: 'mkdir "$SHARED/port"', down: 'echo x > "$SHARED/down"' } },
    agent: 'await_file go; solve',
  });
  await p.worker('both');
  const { done } = p.attach();
  await until(() => p.calls().length === 1);
  renameSync(p.remote, `${p.remote}-away`);
  p.release('go');
  await sleep(14_000);
  renameSync(`${p.remote}-away`, p.remote);
  expect([(await done).code, p.calls().length, p.pushed().length]).toEqual([0, 1, 1]);
  await until(() => p.shared('down'), 20);
});

test('a cluster that is gone can be abandoned, and the run goes on locally', async () => {
  const own = await startServer();
  const p = clusterProject(own, {});
  const client = p.attach();
  await until(() => client.result.stderr.includes('has no worker')).finally(() => own.close());
  client.child.kill('SIGKILL');
  await client.done;
  expect(await p.pawl('stop')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--abandon[^]*has not reached the cluster/),
  });
  expect([(await p.pawl('stop', '--abandon')).code, (await p.run()).code, p.landed().length]).toEqual([0, 0, 1]);
});
