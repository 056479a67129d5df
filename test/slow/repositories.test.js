// Repositories as people have them. Each works, or is refused with its cause. The agents are scripted.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BRANCH, PAWL, project, story, writeFiles } from '../support/project.js';

const changed = (p) => p.git('diff', '--name-only', 'main', BRANCH).split('\n');
const USUAL = ['.pawl/receipt', 'A.txt', 'prd.json', 'progress.txt'];
const runIn = (p, cwd) => p.launch(process.execPath, [PAWL, 'run'], { cwd }).done;

test('a submodule stays as it is, and the user is told that it is empty', async () => {
  const p = project({ agent: 'solve; echo lost > vendor/lib/file' });
  p.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', project().root, 'vendor/lib');
  p.commit({});
  expect(await p.run()).toMatchObject({ code: 0, stderr: expect.stringMatching(/submodules.*vendor\/lib/) });
  expect(changed(p)).toEqual(USUAL);
});

test('a submodule that is listed under `copy` is there for every attempt and verdict', async () => {
  const p = project({
    stories: [story('A'), story('B')],
    settings: { copy: ['vendor/lib'], gate: 'cat vendor/lib/README.md' },
    agent: 'cat vendor/lib/README.md && solve',
  });
  p.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', project().root, 'vendor/lib');
  p.commit({});
  const { code, stderr } = await p.run();
  expect([code, p.calls().length, stderr]).toEqual([0, 2, 'warning: Work in submodules is not kept: vendor/lib.\n']);
});

test('the user is told of what `setup` changes in tracked files, and not of what it only touches', async () => {
  const p = project({ settings: { setup: 'echo new > README.md; cp prd.json x; mv x prd.json' } });
  expect((await p.pawl('doctor')).stderr).toContain('is put back: README.md. If');
});

test('work that breaks `setup` is shelved, and its next attempt can mend that', async () => {
  const p = project({
    files: { 'deps.txt': 'good\n' },
    settings: { setup: 'grep good deps.txt' },
    agent: 'solve; if [ $N = 1 ]; then echo bad; else echo good; fi > deps.txt',
  });
  expect(await p.run()).toMatchObject({ code: 0, stderr: expect.stringContaining('In the workspace, setup') });
  expect(p.brief(2)).toContain('setup (`grep good deps.txt`) exits 1');
});

test('a replaced commit is judged as a clone would see it', async () => {
  const p = project({ files: { 'lib/file': 'x' }, stories: [story('A', { check: 'cat A.txt lib/file' })] });
  p.git('replace', 'HEAD:lib', p.git('hash-object', '-w', '-t', 'tree', '/dev/null'));
  expect([(await p.run()).code, p.calls().length]).toEqual([0, 1]);
});

test('LFS pointers stay pointers, no filter is run, and the user is told', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`;
  const p = project({
    files: { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'model.bin': pointer },
  });
  p.git('config', 'filter.lfs.smudge', 'touch "$SHARED/smudged"');
  expect(await p.run()).toMatchObject({ code: 0, stderr: expect.stringContaining('Git LFS') });
  expect([changed(p), existsSync(join(p.env.SHARED, 'smudged'))]).toEqual([USUAL, false]);
});

test('links and executable bits go both ways', async () => {
  const p = project({
    files: { 'tool.sh': '#!/bin/sh\n', plain: '' },
    stories: [story('A', { check: 'test -x tool.sh && test -L old && test -L new && test -x plain' })],
    agent: 'ln -s /nowhere new; chmod +x plain',
  });
  symlinkSync('README.md', join(p.root, 'old'));
  p.commit({});
  expect((await p.run()).code).toBe(0);
  expect(p.git('ls-tree', '--format=%(objectmode)', BRANCH, 'new', 'old', 'plain').split('\n')).toEqual([
    '120000',
    '120000',
    '100755',
  ]);
});

test('with autocrlf, no line end changes on the branch', async () => {
  const p = project();
  p.git('config', 'core.autocrlf', 'true');
  await p.sh('rm prd.json README.md && git checkout -q .');
  expect(await p.run()).toMatchObject({ code: 0, stderr: '' });
  expect([changed(p), p.git('diff', '--numstat', 'main', BRANCH, '--', 'prd.json')]).toEqual([USUAL, '1\t1\tprd.json']);
});

test("the user's hooks are never run", async () => {
  const p = project();
  const hooks = ['pre-commit', 'commit-msg', 'post-checkout', 'reference-transaction', 'post-index-change'];
  p.write(
    Object.fromEntries(hooks.map((name) => [`.git/hooks/${name}`, '#!/bin/sh\necho ran >> "$SHARED/hooks"; exit 1'])),
  );
  expect([(await p.run()).code, p.shared('hooks')]).toEqual([0, '']);
});

test('where commits are to be signed, it asks for no key, and says that its own are unsigned', async () => {
  const p = project({ agent: 'solve; git add -A; git commit -qm mine' });
  for (const [key, value] of [
    ['commit.gpgSign', 'true'],
    ['gpg.program', 'false'],
  ]) {
    p.git('config', key, value);
  }
  expect(await p.run()).toMatchObject({ code: 0, stderr: expect.stringContaining('not signed') });
});

test('with no git identity, it commits under its own', async () => {
  const p = project();
  writeFiles(p.env.HOME, { '.gitconfig': '[user]\nuseConfigOnly = true\n' });
  expect([(await p.run()).code, p.git('log', '-1', '--format=%an', BRANCH)]).toEqual([0, 'Pawl']);
});

test('a shallow clone works, and the agent can read its history', async () => {
  const p = project({
    agent: 'git log --oneline && solve',
    settings: { sandbox: 'auto', sandboxWrite: ['../shared'] },
  });
  p.commit({ more: 'x' });
  const clone = join(p.folder, 'shallow');
  p.git('clone', '--quiet', '--depth=1', `file://${p.root}`, clone);
  expect([(await runIn(p, clone)).code, p.git('-C', clone, 'rev-list', '--count', BRANCH)]).toEqual([0, '2']);
});

test('a linked worktree works, from its own HEAD', async () => {
  const p = project();
  const linked = join(p.folder, 'linked');
  p.git('worktree', 'add', '--quiet', '-b', 'side', linked);
  p.git('-C', linked, 'commit', '--quiet', '--allow-empty', '-m', 'aside');
  expect([(await runIn(p, linked)).code, p.landed()]).toEqual([0, ['aside', 'feat: A - Story A']]);
});

test("a monorepo's package runs from the root, and its own pawl.json is refused with the mend", async () => {
  const prd = { branchName: BRANCH, userStories: [story('A', { check: 'cd packages/a && cat A.txt' })] };
  const p = project({ stories: null, files: { 'packages/a/prd.json': prd }, agent: 'cd packages/a && solve' });
  const inside = join(p.root, 'packages/a');
  expect((await runIn(p, inside)).code).toBe(0);
  expect(changed(p)).toEqual(['.pawl/receipt', ...USUAL.slice(1).map((name) => `packages/a/${name}`)]);
  p.write({ 'packages/a/pawl.json': {} });
  expect(await runIn(p, inside)).toMatchObject({ code: 2, stderr: expect.stringContaining('cd packages/a &&') });
});

test('a `setup` that leaves a pipe where a tracked file was does not end the run', async () => {
  const p = project({ settings: { setup: 'rm README.md; mkfifo README.md', gate: 'test -f README.md' } });
  expect(await p.run()).toMatchObject({ code: 0 });
});
