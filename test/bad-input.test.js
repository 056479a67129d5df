import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BRANCH, project, story } from './support/project.js';

async function expectRefused(p, args, said) {
  const { code, stderr } = await p.run(...args);
  expect(stderr).toMatch(said);
  expect(stderr.trim().split('\n').length).toBeGreaterThan(1);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(2);
  expect(p.calls()).toEqual([]);
  expect(existsSync(join(p.root, '.git/pawl/runs'))).toBe(false);
}

const flagged = (...args) => ({ args });

test.each([
  ['no task file', { stories: null }, /There is no task file/],
  ['two task files', { files: { 'scripts/ralph/prd.json': '{' } }, /several task files.*\nName the one/],
  [
    'a broken task file',
    { files: { 'prd.json': '{\n"userStories": [\n{"id" "A"}]}' } },
    /prd.json:3: this is not valid JSON \(colon expected\)/,
  ],
  ['no stories', { stories: [] }, /prd.json:4: there are no tasks/],
  [
    'a duplicate id',
    { stories: [story('A'), story('A')] },
    /prd.json:11: the id "A" is a duplicate of the one at prd.json:5/,
  ],
  [
    'a cycle',
    { stories: [story('A', { dependsOn: ['B'] }), story('B', { dependsOn: ['A'] })] },
    /prd.json:5: .* A -> B -> A/,
  ],
  ['an unknown dependency', { stories: [story('US-1', { dependsOn: ['US1'] })] }, /names "US1".*\nDid you mean "US-1"/],
  [
    'a misspelt key in a story',
    { stories: [{ id: 'A', title: 'A', chekc: 'false' }] },
    /prd.json:8: "chekc".*\nDid you mean "check"/,
  ],
  [
    'a misspelt setting',
    { settings: { maxIteration: 3 } },
    /pawl.json:4: "maxIteration" is not a setting.\nDid you mean "maxIterations"/,
  ],
  ['a setting of the wrong kind', { settings: { maxUsd: null } }, /pawl.json:4: "maxUsd" cannot be null/],
  [
    'a misspelt flag',
    flagged('--max-iteration', '3'),
    /unknown option '--max-iteration'\n\(Did you mean --max-iterations/,
  ],
  [
    '--max-iterations lots',
    flagged('--max-iterations', 'lots'),
    /--max-iterations cannot be "lots".\nGive it a whole number/,
  ],
  ['an unknown task', flagged('--only', 'Z9'), /--only names "Z9"/],
  ['no agent', { settings: { agentCmd: undefined } }, /never guesses/],
  ['an unknown agent', flagged('--agent', 'hal'), /"hal" is not an agent/],
  ['a missing agent program', flagged('--agent', 'claude'), /`claude` was not found/],
  ['a missing agent command', flagged('--agent-cmd', 'X=1 no-such-agent --go'), /`no-such-agent` was not found/],
  [
    'an agent script that is not committed',
    { untracked: { 'a.sh': '' }, args: ['--agent-cmd', 'sh a.sh'] },
    /clean clone, which has no a.sh/,
  ],
  [
    'a missing gate program',
    flagged('--gate', 'no-such-gate'),
    /gate command `no-such-gate` runs a program that was not found/,
  ],
  ['a missing gate script', flagged('--gate', 'sh nope.sh'), /`sh nope.sh` runs a program that was not found/],
  [
    'a missing check program',
    { stories: [story('A', { check: 'no-such-tool x' })] },
    /check `no-such-tool x` runs a program/,
  ],
  ['a gate that never ends', flagged('--gate', 'sleep 60', '--gate-timeout', '200ms'), /timed out.*\n.*--gate-timeout/],
  ['a setup that fails', flagged('--setup', 'echo no network; exit 7'), /exits 7.\n +no network\nMend "setup"/],
  ['a service that fails', flagged('--services', 'up=exit 3'), /services.up .* exits 3/],
  ['a copy that is not there', flagged('--copy', '.env'), /"copy" names .env, which does not exist/],
  ['a copy from outside', flagged('--copy', '../x'), /not a path inside the project/],
  [
    'hidden checks inside the repository',
    { files: { 'hidden/x': '' }, args: ['--holdout', 'hidden'] },
    /not apart from the repository/,
  ],
  ['the branch that is checked out', flagged('--branch', 'main'), /main is checked out/],
  ['an impossible branch name', flagged('--branch', 'a..b'), /cannot be the name of a branch/],
  ['a branch that clashes', flagged('--branch', 'main/x'), /beside the branch main/],
  [
    'no check, with refuse',
    { stories: [story('A', { check: undefined })], args: ['--unchecked', 'refuse'] },
    /A \(it has no check\)/,
  ],
  [
    'a green check, with refuse',
    { stories: [story('A', { check: 'true' })], args: ['--unchecked', 'refuse'] },
    /green before any work/,
  ],
  [
    'a check with no tests, with refuse',
    { stories: [story('A', { check: 'node --test test/a.test.js' })], args: ['--unchecked', 'refuse'] },
    /test\/a.test.js does not exist yet/,
  ],
  [
    'gate-only with no gate',
    { stories: [story('A', { check: undefined })], args: ['--unchecked', 'gate-only'] },
    /There is no gate/,
  ],
])('%s exits 2 before any spend, naming the cause and the mend', async (_, { args = [], ...setup }, said) => {
  const p = project(setup);
  await expectRefused(p, args, said);
  expect(p.git('branch', '--list', BRANCH)).toBe('');
});

test('so does a folder that is no repository, and a repository with no commit', async () => {
  const p = project();
  rmSync(join(p.root, '.git'), { recursive: true });
  await expectRefused(p, [], /is not a git repository/);
  p.git('init');
  await expectRefused(p, [], /has no commit yet/);
});
