// How soon the command answers.
import { spawn } from 'node:child_process';
import { measured, medianOf, PAWL, scene, storiesOf } from './scene.js';

const timeOf = (...args) => medianOf(21, async () => (await measured(spawn(process.execPath, args))).milliseconds);

export async function* figures() {
  yield {
    what: '--version, against node -e 0',
    value: (await timeOf(PAWL, '--version')) / (await timeOf('-e', '0')),
    unit: 'times',
    atMost: 1.5,
  };

  const stories = storiesOf(10_000).map((story, index) => ({
    ...story,
    acceptanceCriteria: ['It works', 'It is quick'],
    priority: index,
    passes: false,
  }));
  const files = {
    'tasks.yaml': `tasks:\n${stories.map(({ title }) => `  - title: ${title}\n    completed: false\n`).join('')}`,
    'PRD.md': stories.map(({ title }) => `- [ ] ${title}\n  - [ ] It works\n`).join(''),
  };
  const { pawl } = scene({ stories, files });
  for (const name of ['prd.json', ...Object.keys(files)]) {
    const value = await medianOf(5, async () => (await pawl('tasks', name, '--json')).milliseconds);
    yield { what: `pawl tasks on a ${name} of 10,000 tasks`, value, unit: 'ms', atMost: 1000 };
  }
}
