import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as pawl from '../dist/index.js';
import { project, ROOT } from './support/project.js';

test.each([
  ['tools.js', 'check: The stock is 3.\ncheck: The stock is 10.\nfinished\n'],
  ['approval.js', 'approval [{"cents":1200}]\nfinished The refund is on its way.\n'],
  ['outer-loop.js', 'landed: goal\ndone pawl/say-hello\n'],
])('the example %s runs', async (name, stdout) => {
  expect(await project().launch(process.execPath, [join(ROOT, 'examples', name)]).done).toMatchObject({
    code: 0,
    stdout,
  });
});

test('the package exports this, and nothing by accident', () => {
  const names =
    'Refusal capOutput codingPrompt codingTools connectMcp defineTool loadEmbeddingModel loadModel maskOldResults memory runAgent runTasks scriptedModel slidingWindow summarize';
  expect(Object.keys(pawl).toSorted()).toEqual(names.split(' '));
});
