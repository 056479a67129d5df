// Installs Pawl as a user would, so it needs the npm registry. The runs themselves use a scripted agent.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeProject, WRITE_ADD } from '../support/fixtures.js';
import { project, ROOT } from '../support/project.js';

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/** A repository that holds the project's files as they are now, with nothing built or installed. */
function sourceIn(p) {
  const source = join(p.folder, 'source');
  const paths = run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const path of paths.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, path), join(source, path));
  }
  for (const args of [['init'], ['add', '--all'], ['commit', '--message', 'source']]) p.git('-C', source, ...args);
  return source;
}

function packed(source) {
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  return join(source, run(source, 'npm', 'pack', '--silent').split('\n').at(-1));
}

test.each([
  ['npm pack', (source) => [packed(source)]],
  ['a git URL', (source) => ['--install-links', `git+file://${source}`]],
])('installed from %s, it runs the loop and the library', async (_, what) => {
  const p = project(nodeProject({ agent: WRITE_ADD, settings: { sandbox: 'auto', sandboxWrite: ['../shared'] } }));
  const prefix = join(p.folder, 'global prefix');
  run(p.folder, 'npm', 'install', '--global', '--engine-strict', '--prefix', prefix, ...what(sourceIn(p)));
  p.env.PATH += `:${prefix}/bin`;
  const { code, stdout } = await p.sh('pawl run');
  expect(stdout).toContain('2 of 2 tests');
  expect([code, p.landed().length]).toEqual([0, 1]);
  expect(await p.sh('pawl worker --temporal 127.0.0.1:1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('npm install @temporalio/client'),
  });

  cpSync(join(ROOT, 'examples/tools.js'), join(prefix, 'lib/node_modules/pawl/example.js'));
  expect(run(prefix, process.execPath, 'lib/node_modules/pawl/example.js')).toContain('finished');
});
