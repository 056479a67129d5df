// The strictest set-up that we found: validation from the first task on, and no finishing on a phrase.
import { MAX_ITERATIONS, MAX_USD, REQUEST } from '../caps.js';
import { described } from '../project.js';
import { peer } from '../room.js';

// In its unattended mode `--validate` leaves out the command named "test", so the tests are also named "build".
const AGENTS = '## Validation\n\n- test: `npm test`\n- build: `npm test`\n';

export const ralphStarter = {
  name: 'ralph-starter',
  files: (tasks) => ({
    'IMPLEMENTATION_PLAN.md': `# Plan\n\n${tasks.map((task) => `- [ ] ${task.id} ${described(task)}\n`).join('')}`,
    'AGENTS.md': AGENTS,
    'PROMPT_build.md': 'Build the project, one item of the plan at a time.\n',
  }),
  command: [
    'node',
    peer('ralph-starter/dist/cli.js'),
    ...`run --agent claude-code --model ${REQUEST.model} --commit --no-auto-skills`.split(' '),
    ...'--validate --validation-warmup 0 --shift-left --require-exit-signal'.split(' '),
    ...`--max-iterations ${MAX_ITERATIONS} --max-cost ${MAX_USD}`.split(' '),
  ],
  saysDone: ({ output }) => output.includes('Loop completed!'),
};
