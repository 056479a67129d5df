// It has no setting for a test command or a cost cap, so the tests go in the criteria, and each call gets a budget.
import { MAX_ITERATIONS, USD_FOR_A_CALL } from '../caps.js';
import { described } from '../project.js';
import { peer } from '../room.js';

const BUN = peer(`@oven/bun-linux-${process.arch === 'arm64' ? 'aarch64' : 'x64'}/bin/bun`);

const CONFIG = `configVersion = "2.1"
defaultAgent = "claude"
maxIterations = ${MAX_ITERATIONS}
iterationDelay = 0
autoCommit = true

[[agents]]
name = "claude"
plugin = "claude"
defaultFlags = ["--max-budget-usd", "${USD_FOR_A_CALL}"]
`;

const story = (task, index) => ({
  id: task.id,
  title: task.title,
  acceptanceCriteria: [described(task)],
  priority: index + 1,
  passes: false,
});

export const ralphTui = {
  name: 'ralph-tui',
  files: (tasks) => ({
    'prd.json': JSON.stringify({ name: 'labels', userStories: tasks.map(story) }, null, 2),
    '.ralph-tui/config.toml': CONFIG,
  }),
  command: [BUN, peer('ralph-tui/dist/cli.js'), ...'run --prd prd.json --headless --no-setup --no-notify'.split(' ')],
  // It exits 0 whether or not tasks are left.
  saysDone: ({ output }) => output.includes('Session completed successfully'),
};
