// A real Temporal server and real workers. The agent is scripted.
import { expect, onTestFinished, test } from 'vitest';
import { isRunning, story, until } from '../support/project.js';
import { startServer } from './server.js';
import { clusterProject } from './support.js';

const IDS = ['A', 'B', 'C', 'D', 'E', 'F'];

test('a run outlives a worker, its client and the server, with each task landed once and spend counted once', async () => {
  const server = await startServer();
  onTestFinished(() => server.close());
  const p = clusterProject(server, {
    stories: IDS.map((id) => story(id, { dependsOn: { E: ['A', 'B', 'C', 'D'], F: ['E'] }[id] ?? [] })),
    settings: { gate: 'true', parallel: 2, maxIterations: 30 },
    agent: `pay() { spend 1; echo x >> "$SHARED/paid"; }
pay
case $PAWL_TASK_ID in
  A) if [ ! -e "$SHARED/victim" ]; then echo $WORKER $$ > "$SHARED/victim"; sleep 300; fi ;;
  E) touch "$SHARED/E-began"; echo x > "$SHARED/E"; await_file down; pay; pay; echo x > "$SHARED/E-paid"; await_file up ;;
esac
solve`,
  });
  const [one, two] = await Promise.all([
    p.worker('one', { flags: ['--role', 'agent'] }),
    p.worker('two', { flags: ['--role', 'agent'] }),
    p.worker('three', { flags: ['--role', 'judge'] }),
  ]);

  const client = p.attach('--worker-timeout', '15s');
  const attemptAt = (task) => p.seen('attempt-started').find((entry) => entry.task === task)?.attempt;
  await until(() => p.shared('victim') && p.seen('spent').some(({ attempt }) => attempt === attemptAt('A')));
  const [name, pid] = p.shared('victim').trim().split(' ');
  ({ one, two })[name].child.kill('SIGKILL');
  await until(() => p.seen('attempt-ended').some(({ attempt }) => attempt === attemptAt('A')));
  expect(p.seen('attempt-ended').find(({ attempt }) => attempt === attemptAt('A')).end).toEqual({
    kind: 'interrupted',
  });
  expect(isRunning(pid)).toBe(false);

  client.child.kill('SIGKILL');
  await until(() => p.shared('E'));
  expect(await p.status()).toMatchObject({
    outcome: null,
    tasks: expect.arrayContaining([expect.objectContaining({ id: 'E', state: 'running' })]),
  });

  await server.kill();
  p.release('down');
  await until(() => p.shared('E-paid'));
  await server.start();
  p.release('up');

  expect(await p.attach().done).toMatchObject({ code: 0 });
  expect(p.pushed().toSorted()).toEqual(IDS.map((id) => `feat: ${id} - Story ${id}`));
  expect(p.landed()).toEqual(p.pushed());
  expect((await p.status()).spent.usd).toBe(p.shared('paid').trim().split('\n').length);
  expect((await p.pawl('verify')).code).toBe(0);
});
