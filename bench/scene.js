// Real repositories and real runs for the benchmarks. Every agent is a script.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const PAWL = fileURLToPath(new URL('../bin/pawl.js', import.meta.url));
export const SOLVE = 'touch $PAWL_TASK_ID';

const folder = mkdtempSync(join(tmpdir(), 'pawl-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
writeFileSync(join(folder, '.gitconfig'), '[user]\nname = Bench\nemail = bench@localhost\n[gc]\nauto = 0\n');
const env = { PATH: process.env.PATH, HOME: folder, PAWL_HOME: join(folder, 'checkouts') };

export const storiesOf = (count) =>
  Array.from({ length: count }, (_, index) => ({
    id: `T${index}`,
    title: `Task ${index}`,
    check: `test -e T${index}`,
  }));

/** A gate that prints TAP for every task, and for each task a check that prints its own line of that. */
export function withTests(count) {
  const script = `[ $# -gt 0 ] || set -- $(seq -f T%g 0 ${count - 1}); echo "1..$#"; code=0
for id; do if [ -e $id ]; then echo "ok - $id"; else echo "not ok - $id"; code=1; fi; done; exit $code`;
  return {
    stories: storiesOf(count).map((story) => ({ ...story, check: `sh tests.sh ${story.id}` })),
    files: { 'tests.sh': script, 'pawl.json': JSON.stringify({ gate: 'sh tests.sh', reports: ['stdout'] }) },
  };
}

export const newFolder = (name) => mkdtempSync(join(folder, `${name}-`));

export const startIn = (cwd, ...args) =>
  spawn(process.execPath, [PAWL, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] });

export function scene({ stories = storiesOf(1), files = {} } = {}) {
  const root = newFolder('project');
  const sh = (command) => execFileSync('sh', ['-c', command], { cwd: root, env, encoding: 'utf8', maxBuffer: 1 << 28 });
  for (const [path, text] of Object.entries({
    'prd.json': JSON.stringify({ userStories: stories }, null, 2),
    ...files,
  })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  sh('git init -q && git add -A && git commit -qm start && git repack -adq');
  const start = (...args) => startIn(root, ...args);
  const journal = () =>
    join(root, '.git/pawl/runs', readFileSync(join(root, '.git/pawl/latest'), 'utf8'), 'journal.jsonl');
  const entries = () =>
    readFileSync(journal(), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { root, sh, start, journal, entries, pawl: (...args) => measured(start(...args)) };
}

function peakOf(pid) {
  try {
    return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** Waits for a process that must succeed. Returns its time, and on Linux its peak resident size. */
export async function measured(child) {
  const started = performance.now();
  child.stdout?.resume();
  let megabytes = 0;
  const timer = setInterval(() => (megabytes = Math.max(megabytes, peakOf(child.pid))), 20);
  const [code] = await once(child, 'exit');
  clearInterval(timer);
  if (code !== 0) throw new Error(`${child.spawnargs.slice(1).join(' ')} exited ${code}.`);
  return { milliseconds: performance.now() - started, megabytes };
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function medianOf(times, measure) {
  const values = [];
  while (values.length < times) values.push(await measure());
  return median(values);
}

export async function until(condition) {
  while (!condition()) await sleep(10);
}
