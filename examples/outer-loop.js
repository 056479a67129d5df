// The outer loop as a library, in a temporary repository. The agent is a scripted shell command.
import { execSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTasks } from 'pawl';

const cwd = mkdtempSync(join(tmpdir(), 'pawl-example-'));
execSync('git init -q && git -c user.name=Example -c user.email=example@localhost commit -q --allow-empty -m start', {
  cwd,
});

const status = await runTasks({
  cwd,
  goal: { text: 'Say hello', check: 'grep -q hello greeting.txt' },
  settings: { agentCmd: 'echo hello > greeting.txt', maxIterations: 2 },
  onEvent(event) {
    if (event.type === 'landed') console.log(`landed: ${event.task}`);
  },
});
console.log(status.outcome, status.branch);
