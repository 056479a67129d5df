import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { project, writeFiles } from '../../test/support/project.js';
import { Checkout } from './checkout.ts';
import { walk } from './files.ts';
import { openRepo } from './git.ts';

const TRACKED = ['README.md', 'a/b/c', 'pawl.json', 'prd.json', '文/件'];

async function checkedOut() {
  const p = project({ files: { 'a/b/c': 'c', '文/件': 'x' } });
  p.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},module`);
  p.git('commit', '--quiet', '-m', 'A submodule');
  const [checkout, commit] = [new Checkout(await openRepo(p.root), join(p.folder, 'site')), p.git('rev-parse', 'HEAD')];
  await checkout.reset(commit);
  const present = () => [...walk(checkout.path)].filter((path) => !path.startsWith('.git/')).toSorted();
  return { p, checkout, commit, present };
}

test('a reset removes every stray, wherever it hides, except those that are to be kept', async () => {
  const { checkout, commit, present } = await checkedOut();
  const strays = { 'a/.git/config': '', 'a/b/d/e': '', 'module/x': '', 'new/deps/x': '', 'new/other': '', '文/新': '' };
  writeFiles(checkout.path, strays);
  expect((await checkout.untracked()).toSorted()).toEqual(['a/b/d', 'module/x', 'new', '文/新']);
  if (process.platform === 'linux') fs.writeFileSync(Buffer.from([...Buffer.from(`${checkout.path}/a/`), 0xff]), '');
  await checkout.reset(commit, ['new/deps', '文/新']);
  expect(present()).toEqual([...TRACKED, 'new/deps/x', '文/新'].toSorted());
  await checkout.reset(commit);
  expect(present()).toEqual(TRACKED);
});

test('a link in place of a folder is not followed', async () => {
  const { p, checkout, commit, present } = await checkedOut();
  writeFiles(p.folder, { 'outside/b/c': 'c', 'outside/precious': 'x' });
  for (const name of ['a', 'module', 'new']) {
    fs.rmSync(join(checkout.path, name), { recursive: true, force: true });
    fs.symlinkSync(join(p.folder, 'outside'), join(checkout.path, name));
  }
  await checkout.reset(commit, ['new/deps']);
  expect([present(), [...walk(join(p.folder, 'outside'))].toSorted()]).toEqual([TRACKED, ['b/c', 'precious']]);
});

test('a folder that was seen to be clean is read again once it changes, whatever its times are set to', async (context) => {
  const { checkout, commit, present } = await checkedOut();
  const folder = join(checkout.path, 'a/b');
  fs.utimesSync(folder, 1000, 1000);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  context.onTestFinished(() => vi.useRealTimers());
  await checkout.reset(commit);
  const { ctimeMs } = fs.statSync(folder);
  while (fs.statSync(folder).ctimeMs === ctimeMs || !fs.existsSync(join(folder, 'stray'))) {
    writeFiles(folder, { stray: '' });
    fs.utimesSync(folder, 1000, 1000);
  }
  await checkout.reset(commit);
  expect(present()).toEqual(TRACKED);
});

test('a folder that was moved behind a link comes back, and a stray `.gitattributes` changes no file', async () => {
  const { checkout, commit, present } = await checkedOut();
  fs.renameSync(join(checkout.path, 'a'), join(checkout.path, 'moved'));
  fs.symlinkSync('moved', join(checkout.path, 'a'));
  writeFiles(checkout.path, { '.gitattributes': '* text eol=crlf\n', 'README.md': 'changed' });
  await checkout.reset(commit);
  expect([present(), fs.readFileSync(join(checkout.path, 'README.md'), 'utf8')]).toEqual([TRACKED, 'A project.\n']);
});
