// Continuing as new, and replay. The agent is scripted. PAWL_RECORD=1 records the history afresh.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { dataConverter } from '../../dist/cluster/codec.js';
import { ROOT, story } from '../support/project.js';
import { startServer } from './server.js';
import { clusterProject } from './support.js';

const RECORDED = join(ROOT, 'test/cluster/recorded.json.gz');

let replay;
beforeAll(async () => {
  const logger = new DefaultLogger('ERROR', () => {});
  Runtime.install({ logger });
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: join(ROOT, 'dist/cluster/workflow/index.js'),
    logger,
  });
  replay = (history) => Worker.runReplayHistory({ workflowBundle, dataConverter }, history);
});

test('a long run continues as new, and each execution replays', async () => {
  const server = await startServer(['limit.historyCount.suggestContinueAsNew=90']);
  onTestFinished(() => server.close());
  const ids = ['A', 'B', 'C', 'D', 'E', 'F'];
  const p = clusterProject(server, {
    stories: ids.map((id) => story(id, { description: id.repeat(4000) })),
    settings: { parallel: 2 },
    agent: 'spend 1; [ $PAWL_TASK_ID = A -a ! -e tried ] || solve; [ $PAWL_TASK_ID != A ] || touch tried',
  });
  await p.worker('both', { flags: ['--slots', '2'] });
  expect((await p.attach().done).code).toBe(0);
  expect([p.pushed().length, (await p.status()).spent.usd]).toEqual([6, 7]);
  const archive = p.git('-C', p.remote, 'show', `refs/pawl/${(await p.status()).run}/journal:journal`);
  expect(archive.split('\n').map((line) => JSON.parse(line).type)).toEqual(p.entries().map(({ type }) => type));

  const histories = await p.histories();
  expect(histories.length).toBeGreaterThan(1);
  for (const history of histories) await replay(history);
  if (!process.env.PAWL_RECORD) return;
  const anonymous = histories.map((history) => JSON.parse(historyToJSON(history).replace(/\d+@[\w.-]+/g, 'worker')));
  writeFileSync(RECORDED, gzipSync(JSON.stringify(anonymous)));
});

test('a recorded history replays, so a run that is live goes on under this version', async () => {
  const histories = JSON.parse(gunzipSync(readFileSync(RECORDED)));
  for (const history of histories) await replay(history);

  const [first] = histories;
  first.events.find(
    (event) => event.activityTaskScheduledEventAttributes,
  ).activityTaskScheduledEventAttributes.activityType.name = 'other';
  await expect(replay(first)).rejects.toThrow(/nondeterminism/i);
});
