// Where one trial runs: an empty HOME, a PATH of named tools, no network, and no process that outlives the command.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const CONFINED = '--dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent --clearenv'.split(' ');
const TOOLS = ['bwrap', 'env', 'git', 'npm', 'sh', 'which'];
const TIMEOUT = 180_000;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const locate = (tool) => execFileSync('sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' }).trim();
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export const peer = (path) => here(`../peers/node_modules/${path}`);

export function openRoom(scenario) {
  const root = mkdtempSync(join(tmpdir(), 'pawl-gauntlet-'));
  const [bin, home, books, project] = ['bin', 'home', 'books', 'project'].map((name) => join(root, name));
  for (const folder of [bin, home, books, project]) mkdirSync(folder);
  const ledger = join(books, 'ledger');

  symlinkSync(process.execPath, join(bin, 'node'));
  for (const tool of TOOLS) symlinkSync(locate(tool), join(bin, tool));
  const standIn = [process.execPath, here('agent/claude.js'), scenario.name, ledger].map(quoted).join(' ');
  writeFileSync(join(bin, 'claude'), `#!/bin/sh\nexec ${standIn} "$@"\n`, { mode: 0o755 });

  const env = { PATH: bin, HOME: home, ANTHROPIC_API_KEY: 'dummy', NO_COLOR: '1', npm_config_update_notifier: 'false' };
  const variables = Object.entries(env).flatMap((pair) => ['--setenv', ...pair]);

  async function run(argv, cwd = project) {
    const options = { cwd, timeout: TIMEOUT, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn('bwrap', [...CONFINED, ...variables, ...argv], options);
    const [[status], ...streams] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    const output = streams.join('');
    if (status === null) throw new Error(`${argv.join(' ')} did not finish:\n${output}`);
    return { status, output };
  }

  async function sh(command) {
    const { status, output } = await run(['sh', '-c', command]);
    if (status !== 0) throw new Error(`${command} exited ${status}:\n${output}`);
  }

  const close = () => rmSync(root, { recursive: true, force: true });
  return { root, project, ledger, agentReads: [bin, here('.')], agentWrites: [books], run, sh, close };
}
