import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { moves } from '../support/fixtures.js';
import { BRANCH, isRunning, project, story, until } from '../support/project.js';

/** Starts descendants that are hard to find or to end, and writes down their ids. */
const STRAYS = `
sleep 300 & echo $! >> "$SHARED/pids"
(trap '' TERM INT; exec sleep 300) & echo $! >> "$SHARED/pids"
node -e 'const child = require("child_process").spawn("/bin/sleep", ["300"], { detached: true, stdio: "ignore", env: process.platform === "linux" ? {} : process.env }); child.unref(); console.log(child.pid)' >> "$SHARED/pids"
`;
const HANG = 'echo $$ >> "$SHARED/pids"; echo yes > "$SHARED/hanging"; sleep 300';
const pidsOf = (p) => p.shared('pids').trim().split('\n');

async function startUntilHanging(p, ...flags) {
  const running = p.start('run', ...flags);
  await until(() => p.shared('hanging'));
  return running;
}

test('no descendant survives an attempt or a gate, and no other process is touched', async () => {
  const p = project({ files: { 'gate.sh': STRAYS }, settings: { gate: ['sh gate.sh'] }, agent: `${STRAYS}\nsolve` });
  const bystander = p.launch('/bin/sleep', ['300']);
  expect((await p.run()).code).toBe(0);
  expect(pidsOf(p).length).toBeGreaterThanOrEqual(9);
  expect(pidsOf(p).filter(isRunning)).toEqual([]);
  expect(isRunning(bystander.child.pid)).toBe(true);
});

describe.each([
  ['SIGINT', 130],
  ['SIGTERM', 130],
  ['SIGKILL', null],
])('after %s', (signal, exit) => {
  test('the agent is gone, and the same command keeps the partial work and the spend', async () => {
    const p = project({
      agent: moves(`echo half > half; spend 0.5\n${STRAYS}\n${HANG}`, 'cat half && solve; spend 0.25'),
    });
    const { child, done } = await startUntilHanging(p);
    await until(() => p.events('spent').length === 1);
    expect(await p.status()).toMatchObject({ outcome: null, tasks: [{ state: 'running' }] });
    child.kill(signal);
    expect((await done).code).toBe(exit);
    await until(() => !pidsOf(p).some(isRunning), exit === null ? 20 : 0);
    expect(await p.status()).toMatchObject({ outcome: 'interrupted', tasks: [{ state: 'pending' }] });

    expect((await p.run()).code).toBe(0);
    expect(await p.status()).toMatchObject({ iterations: 2, spent: { usd: 0.75 } });
    expect(p.landed()).toHaveLength(1);
  });

  test('the gate is gone, and the work is judged again with no new attempt', async () => {
    const p = project({
      files: { 'gate.sh': `test -e A.txt && test ! -e "$SHARED/hanging" || exit 0\n${STRAYS}\n${HANG}` },
      settings: { gate: ['sh gate.sh'] },
    });
    const { child, done } = await startUntilHanging(p);
    child.kill(signal);
    expect((await done).code).toBe(exit);
    await until(() => !pidsOf(p).some(isRunning), 20);
    expect((await p.run()).code).toBe(0);
    expect(p.calls()).toHaveLength(1);
  });
});

test('a second runner is refused while the first lives', async () => {
  const p = project({ agent: HANG });
  const { child } = await startUntilHanging(p);
  for (const command of ['run', 'clean']) {
    expect(await p.pawl(command)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`already running in this repository, as process ${child.pid}`),
    });
  }
});

test('of several runners that find a stale lock, one takes it', async () => {
  const p = project({ agent: HANG });
  const first = await startUntilHanging(p);
  first.child.kill('SIGKILL');
  await first.done;
  const codes = [];
  for (const { done } of [1, 2, 3].map(() => p.start('run'))) void done.then(({ code }) => codes.push(code));
  await until(() => codes.length === 2 && p.calls().length === 2);
  expect(codes).toEqual([2, 2]);
});

test('a deleted workspace and a torn journal line lose only the unsaved work', async () => {
  const p = project({ stories: [story('A'), story('B')], agent: moves('solve', HANG, 'solve') });
  const { child, done } = await startUntilHanging(p);
  child.kill('SIGKILL');
  await done;
  rmSync(p.env.PAWL_HOME, { recursive: true });
  appendFileSync(p.journal(), '{"type":"land');
  expect((await p.run()).code).toBe(0);
  expect(p.landed()).toEqual(['feat: A - Story A', 'feat: B - Story B']);
});

test('a run cut off at any step after the attempt lands the work once', async () => {
  const p = project();
  await p.run();
  const lines = readFileSync(p.journal(), 'utf8').split(/(?<=\n)/);
  for (const type of ['attempt-ended', 'screened', 'judged', 'landed']) {
    writeFileSync(p.journal(), lines.slice(0, lines.findIndex((line) => JSON.parse(line).type === type) + 1).join(''));
    p.git('branch', '--force', BRANCH, 'main');
    expect((await p.run()).code).toBe(0);
    expect([p.landed().length, p.calls().length]).toEqual([1, 1]);
  }
});

test('a journal of a later format is refused, and left as it is', async () => {
  const p = project();
  await p.run();
  const later = readFileSync(p.journal(), 'utf8').replace('"format":1', '"format":2');
  writeFileSync(p.journal(), later);
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('Upgrade Pawl') });
  expect(readFileSync(p.journal(), 'utf8')).toBe(later);
});

test('commits that the user adds to the branch are kept, and a rewritten branch is refused', async () => {
  const p = project({ stories: [story('A'), story('B'), story('C')] });
  await p.run('--max-iterations', '1');
  p.git('switch', '--quiet', BRANCH);
  p.commit({ 'fix.txt': 'x' });
  p.git('switch', '--quiet', 'main');
  await p.run('--max-iterations', '2');
  expect(p.landed()).toEqual(['feat: A - Story A', 'user', 'feat: B - Story B']);

  p.git('branch', '--force', BRANCH, p.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'other'));
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('has commits of its own') });
  expect(p.landed()).toEqual(['other']);
});

test('a branch that the user checks out in mid-run is not moved under them', async () => {
  const p = project();
  p.setAgent(`git -C '${p.root}' switch -q ${BRANCH}; solve`);
  const { stderr } = await p.run();
  expect(stderr).toContain('was not moved, because it is checked out');
  expect([p.landed(), p.git('status', '--porcelain')]).toEqual([[], '']);
  p.git('switch', '--quiet', 'main');
  await p.run();
  expect(p.landed()).toHaveLength(1);
});

test('a check that turns green because the machine was mended proves nothing', async () => {
  const p = project({ stories: [story('A', { check: 'cat "$SHARED/tool"' })], settings: { unchecked: 'refuse' } });
  await p.run('--max-iterations', '1');
  await p.sh('touch "$SHARED/tool"');
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('green before any work') });
});

test('a finished run is not called done once its gate has turned red', async () => {
  const p = project({ settings: { gate: ['test ! -e "$SHARED/broken" && test -z "$STRICT"'] } });
  await p.run();
  await p.sh('touch "$SHARED/broken"');
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('was green on this very commit') });
  await p.sh('rm "$SHARED/broken"');
  expect((await p.run('--env', 'STRICT=1', '--max-iterations', '1')).code).toBe(3);
});
