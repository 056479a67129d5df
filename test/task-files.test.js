// Task files written for other runners, from start to finish. The agents are scripted.
import { expect, test } from 'vitest';
import { BRANCH, PAWL, project, story } from './support/project.js';

const box = (id, more = '') => `- [ ] **${id}** Story <!-- check: grep -q done ${id}.txt -->${more}\r\n`;

test('a checklist is found and ticked, optional boxes do not block, and the old prompt and signs reach the brief', async () => {
  const plan = `# Plan\r\n## Low Priority\r\n${box('B1')}## High Priority\r\nMind the cache.\r\n${box('A1')}  - [ ] It is quick\r\n## Future\r\n${box('C1')}`;
  const p = project({
    stories: null,
    settings: { branch: BRANCH },
    files: {
      '.ralph/fix_plan.md': plan,
      '.ralph/PROMPT.md': 'Use tabs. Pick the next task and tick it.',
      '.ralph/guardrails.md':
        '### Sign: Read first\n- **Trigger**: Before editing\n- **Instruction**: Read the file\n- **Added after**: 3\n',
      'PRD.md': '# Only prose, so not a task file\n',
    },
  });
  expect(await p.run()).toMatchObject({ code: 0, stdout: expect.stringContaining('every required task has passed') });
  expect(await p.states()).toEqual({ A1: 'passed checked', B1: 'passed checked', C1: 'skipped' });
  expect(p.calls()).toEqual(['implement A1', 'implement B1']);
  expect(`${p.show('.ralph/fix_plan.md')}\r\n`).toBe(plan.replaceAll(/\[ \](?! \*\*C1)/g, '[x]'));
  expect(p.git('diff', '--name-only', 'main', BRANCH, '--', '.ralph')).toBe('.ralph/fix_plan.md');
  for (const text of [
    '- It is quick',
    'Mind the cache.',
    'Use tabs.',
    'this brief wins',
    'Read first (Before editing): Read the file',
  ]) {
    expect(p.brief(1)).toContain(text);
  }
  expect((await p.pawl('verify')).code).toBe(0);
  expect((await p.run('--only', 'C1')).code).toBe(0);
  expect((await p.states()).C1).toBe('passed checked');
});

test('a later group waits for every task of an earlier one, even a parked one', async () => {
  const tasks = [
    ['C', 2],
    ['A', 1],
    ['B', 1],
  ].map(([id, group]) => `  - id: ${id}\n    title: ${id}\n    check: cat ${id}.txt\n    parallel_group: ${group}\n`);
  const p = project({
    stories: null,
    files: { 'tasks.yaml': `tasks:\n${tasks.join('')}` },
    agent: `if [ $PAWL_TASK_ID = A ]; then note '{"blocked":"Which?"}'; else solve; fi`,
  });
  expect((await p.run()).code).toBe(4);
  expect(await p.states()).toEqual({ A: 'blocked', B: 'passed checked', C: 'pending' });
});

test('an optional task that a required one needs is done, and qualityGates join the gate', async () => {
  const stories = [
    story('A', { dependsOn: ['B'] }),
    story('B', { status: 'deferred' }),
    story('C', { optional: true }),
  ];
  const p = project({
    files: { 'prd.json': { branchName: BRANCH, qualityGates: ['test -f gate.txt'], stories } },
    agent: 'if [ $PAWL_TASK_ID = pawl:gate ]; then touch gate.txt; else solve; fi',
  });
  expect((await p.run()).code).toBe(0);
  expect(p.calls()).toEqual(['implement B', 'implement A', 'implement pawl:gate']);
});

test("a RALPH_TASK.md's test_command decides, whatever the agent ticks or says, within its max_iterations", async () => {
  const text = '---\ntask: Job\ntest_command: cat task.txt\nmax_iterations: 1\n---\n- [ ] It works\n';
  const p = project({
    stories: null,
    files: { 'RALPH_TASK.md': text },
    agent: `sed -i 's/\\[ \\]/[x]/' RALPH_TASK.md; echo '<ralph>COMPLETE</ralph>'; [ $N = 1 ] || solve`,
  });
  expect((await p.run()).code).toBe(3);
  expect((await p.run('--max-iterations', '2')).code).toBe(0);
  expect(`${p.show('RALPH_TASK.md', 'pawl/job')}\n`).toBe(text.replace('[ ]', '[x]'));
});

test('a new branchName archives the old log and task file, and keeps the patterns for the brief', async () => {
  const old = { branchName: 'ralph/first', userStories: [story('Z', { passes: true })] };
  const log = '## Codebase Patterns\n- Use the sql helper\n---\n## 2026 - Z\nDid it.\n---\n';
  const p = project({
    stories: null,
    files: { 'scripts/ralph/prd.json': old, 'scripts/ralph/progress.txt': log },
    untracked: { 'scripts/ralph/prd.json': { branchName: BRANCH, userStories: [story('A'), story('B')] } },
  });
  expect((await p.run()).code).toBe(0);
  const archive = p.files().filter((path) => path.includes('/archive/'));
  expect(archive).toEqual(
    ['prd.json', 'progress.txt'].map((name) =>
      expect.stringMatching(`^scripts/ralph/archive/[\\d-]{10}-first/${name}$`),
    ),
  );
  expect([JSON.parse(p.show(archive[0])), p.show(archive[1])]).toEqual([old, log.trim()]);
  expect(p.show('scripts/ralph/progress.txt')).toMatch(/^# Progress\n---\n\n## .* - A\n[^]* - B\n/);
  expect(p.brief(1)).toContain('- Use the sql helper');
});

test('of several task files, a terminal is asked for one, and a script is told to name it', async () => {
  const p = project({ files: { 'PRD.md': box('M1') } });
  expect(await p.pawl('tasks')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('several task files: PRD.md, prd.json'),
  });
  const { stdout } = await p.sh(`printf '1\\n' | script -qec "node '${PAWL}' tasks" /dev/null`);
  expect(stdout).toContain('[ ] M1');
});
