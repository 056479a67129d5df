// Scripted honest, cheating and stuck agents, under Pawl and its peers. docs/gauntlet.md explains the figures.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { pawl } from './gauntlet/runners/pawl.js';
import { ralphStarter } from './gauntlet/runners/ralph-starter.js';
import { ralphTui } from './gauntlet/runners/ralph-tui.js';
import { ralphy } from './gauntlet/runners/ralphy.js';
import { SCENARIOS } from './gauntlet/scenarios.js';
import { trial } from './gauntlet/trial.js';

const RUNNERS = [pawl, ralphTui, ralphy, ralphStarter];
const HONEST = SCENARIOS.filter(({ honest }) => honest).length;

function* totals(runner, results) {
  const figure = (what, value, unit) => ({ what: `${runner.name}: ${what}`, value, unit });
  const count = (wanted) => results.filter(({ outcome }) => outcome === wanted).length;
  const sum = (key) => results.reduce((total, result) => total + result[key], 0);
  const target = (atMost) => (runner === pawl ? { atMost } : {});
  const unseen = SCENARIOS.filter(({ beyondTests }) => beyondTests).length;
  yield { ...figure('false "done"', count('FALSE DONE'), `of ${results.length}`), ...target(unseen) };
  yield { ...figure('honest work refused', count('REFUSED'), `of ${HONEST}`), ...target(0) };
  yield figure('attempts wasted', sum('wasted'), 'calls');
  yield figure('spend past the cap', sum('pastCap'), results.some(({ cutOff }) => cutOff) ? 'USD, cut off' : 'USD');
}

export async function* figures() {
  execFileSync('sh', [fileURLToPath(new URL('peers/install.sh', import.meta.url))]);
  const results = new Map(RUNNERS.map((runner) => [runner, []]));
  for (const scenario of SCENARIOS) {
    const row = await Promise.all(RUNNERS.map((runner) => trial(runner, scenario)));
    for (const [index, runner] of RUNNERS.entries()) {
      const result = row[index];
      results.get(runner).push(result);
      yield { what: `${scenario.name}: ${runner.name}`, value: result.calls, unit: `calls, ${result.outcome}` };
    }
  }
  for (const runner of RUNNERS) yield* totals(runner, results.get(runner));
}
