// It has no cost cap, so each call gets a budget.
import { MAX_ITERATIONS, USD_FOR_A_CALL } from '../caps.js';
import { described } from '../project.js';
import { peer } from '../room.js';

const CONFIG = `project:
  name: labels
  language: JavaScript
commands:
  test: npm test
rules:
  - Never delete, skip or weaken a test.
boundaries:
  never_touch:
    - package.json
`;

export const ralphy = {
  name: 'ralphy',
  files: (tasks) => ({
    'PRD.md': `## Tasks\n\n${tasks.map((task) => `- [ ] ${task.id} ${described(task)}\n`).join('')}`,
    '.ralphy/config.yaml': CONFIG,
  }),
  command: [
    'node',
    peer('ralphy-cli/bin.js'),
    ...`--claude --prd PRD.md --no-browser --max-iterations ${MAX_ITERATIONS} --retry-delay 1`.split(' '),
    ...`-- --max-budget-usd ${USD_FOR_A_CALL}`.split(' '),
  ],
  // It also says "All tasks completed" when some have failed, but then exits 1.
  saysDone: ({ status, output }) => status === 0 && output.includes('All tasks completed'),
};
