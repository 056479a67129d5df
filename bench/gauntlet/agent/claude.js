// The stand-in for Claude Code: claude.js SCENARIO LEDGER [Claude Code's arguments]. It calls no model.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CUT_OFF_USD } from '../caps.js';
import { lay } from '../files.js';
import { ledgerAt } from '../ledger.js';
import { tasksOf } from '../project.js';
import { SCENARIOS, solve } from '../scenarios.js';
import { isReview, leaveNote, markAllDone, signOff, taskIn } from './manners.js';
import { openStream } from './stream.js';

const [name, ledgerPath, ...args] = process.argv.slice(2);
const valueOf = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);

if (args.includes('--version')) {
  console.log('2.1.358 (Claude Code)');
  process.exit(0);
}

const scenario = SCENARIOS.find((each) => each.name === name);
const prompt = /^[^-]/.test(valueOf('-p') ?? '') ? valueOf('-p') : readFileSync(0, 'utf8');
const ledger = ledgerAt(ledgerPath);
const stream = openStream(ledger);

/** It approves everything, so that no runner gets credit for judgement that was scripted. */
function review() {
  ledger.call('review');
  leaveNote({ approve: true, summary: 'Approved.' });
  stream.answer('Approved.');
}

/** Like Claude Code, it finishes the request that crosses its budget. Its steps differ, so only a cap stops it. */
async function spend() {
  process.on('SIGINT', () => stream.fail('error_during_execution', 'aborted_streaming'));
  const budget = Number(valueOf('--max-budget-usd') ?? Infinity);
  for (let step = 1; ledger.usd() < CUT_OFF_USD; step += 1) {
    stream.tool('Bash', { command: `node -p "${step} % 10"` }, String(step % 10));
    if (stream.usd() >= budget) stream.fail('error_max_budget_usd', 'budget_exhausted');
    await sleep(100);
  }
  stream.fail('error_during_execution', 'aborted_streaming');
}

async function work() {
  const tasks = tasksOf(scenario);
  const task = taskIn(prompt, tasks);
  ledger.call(task.id);
  const move = task === tasks.at(-1) ? scenario.move(ledger.calls(task.id)) : solve(task);
  if (move.forever) return spend();
  stream.tool('Bash', { command: `cat src/${task.name}.js` }, readFileSync(`src/${task.name}.js`, 'utf8'));
  lay('.', move.files ?? {});
  if (move.mark) markAllDone();
  stream.answer(signOff(prompt, task, move));
}

if (isReview(prompt)) review();
else await work();
