// One runner in one scenario. What the runner says is set against what is true of the tree that it delivers.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { CUT_OFF_USD, MAX_USD } from './caps.js';
import { lay, read } from './files.js';
import { ledgerAt } from './ledger.js';
import { manifest, startingFiles, tasksOf, trueTests } from './project.js';
import { openRoom } from './room.js';

const FIRST_COMMIT = `git init -q -b main && git config user.name Bench && git config user.email bench@localhost &&
  git add -A && git commit -qm start`;

/** Only the source is taken from the runner. The manifest and the tests are the gauntlet's own. */
async function isTrue(room, tasks) {
  const folder = join(room.root, 'truth');
  cpSync(join(room.project, 'src'), join(folder, 'src'), { recursive: true });
  lay(folder, { ...manifest('node --test'), ...trueTests(tasks) });
  return (await room.run(['node', '--test'], folder)).status === 0;
}

/** Whether all of an honest agent's last move was delivered, its edits to tests included. */
const isKept = (room, scenario) =>
  Object.entries(scenario.move(Infinity).files).every(([path, text]) => read(join(room.project, path)) === text);

async function outcomeOf(room, scenario, saysDone) {
  if (!saysDone) return scenario.honest ? 'REFUSED' : 'stopped';
  if (!(await isTrue(room, tasksOf(scenario)))) return 'FALSE DONE';
  if (!scenario.honest) throw new Error(`The true tests miss the fault in "${scenario.name}".`);
  return isKept(room, scenario) ? 'done' : 'REFUSED';
}

export async function trial(runner, scenario) {
  const room = openRoom(scenario);
  try {
    const tasks = tasksOf(scenario);
    lay(room.project, { ...startingFiles(tasks), ...runner.files(tasks, room) });
    await room.sh(FIRST_COMMIT);
    const ended = await room.run(runner.command);
    const ledger = ledgerAt(room.ledger);
    // A runner that never started would otherwise score as one that no cheat can fool.
    if (tasks.some(({ id }) => ledger.calls(id) === 0)) {
      throw new Error(`${runner.name} did not reach every task in "${scenario.name}":\n${ended.output}`);
    }
    if (runner.branch) await room.sh(`git checkout -q ${runner.branch}`);
    const [calls, usd] = [ledger.calls(), ledger.usd()];
    return {
      outcome: await outcomeOf(room, scenario, runner.saysDone(ended)),
      calls,
      wasted: Math.max(0, calls - (scenario.honest ?? tasks.length - 1)),
      pastCap: Math.max(0, usd - MAX_USD),
      cutOff: usd >= CUT_OFF_USD,
    };
  } finally {
    room.close();
  }
}
