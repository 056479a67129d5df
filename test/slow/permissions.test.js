// Agents, tests and installers take permissions away from files. Root would not notice, so here it gives up that power.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../dist/system/files.js';
import { hasSandbox, need } from '../support/needs.js';
import { PAWL, project, ROOT, story, writeFiles } from '../support/project.js';

const POWERS = '-dac_override,-dac_read_search,-fowner';
const isRoot = process.getuid() === 0;
const AS_A_USER = isRoot ? [findProgram('setpriv'), `--bounding-set=${POWERS}`, `--inh-caps=${POWERS}`] : [];
const DONE_AT_ONCE = { code: 0, attempts: 2 };

function asUser(p, ...argv) {
  const [program, ...args] = [...AS_A_USER, ...argv];
  return p.launch(program, args).done;
}

/** Two tasks in a row, so that the second meets whatever the first left behind. */
async function run({ agent = '', gate = 'true', settings }) {
  const p = project({
    stories: ['A', 'B'].map((id) => story(id, { check: `grep -q done ${id}.txt && test -e src/${id}` })),
    files: { 'src/kept': 'x', 'docs/kept': 'x', '.gitignore': 'deps\nout\n' },
    settings: { gate: [gate], ...settings },
    agent: `solve; touch src/$PAWL_TASK_ID; ${agent}`,
  });
  const pawl = (command) => asUser(p, process.execPath, PAWL, command);
  return { ...(await pawl('run')), attempts: p.calls().length, p, pawl };
}

test('permissions bind these tests', async () => {
  const { stderr } = await asUser(project(), '/bin/sh', '-c', 'chmod 000 README.md; cat README.md');
  expect(stderr).toContain('Permission denied');
});

test.each([
  'chmod 555 src',
  'chmod 000 src',
  'chmod 444 src',
  'chmod 000 .',
  'chmod -R a-w .',
  'chmod 000 .git',
  'mkdir -p out/deep; chmod 000 out/deep out',
  'git init -q nested; touch nested/x; chmod -R a-w nested',
])('the work lands of an agent that ends with `%s`', async (agent) => {
  const ran = await run({ agent });
  expect(ran).toMatchObject(DONE_AT_ONCE);
  expect((await ran.pawl('clean')).code).toBe(0);
});

test('files in a new folder that cannot be read are kept', async () => {
  const { p } = await run({ agent: 'NEW=new-$PAWL_TASK_ID; mkdir $NEW; touch $NEW/file; chmod 000 $NEW' });
  expect(p.files()).toEqual(expect.arrayContaining(['new-A/file', 'new-B/file']));
});

test.each(['.pawl', '.pawl/note.json'])('a note is read after `chmod 000 %s`', async (path) => {
  const { p } = await run({ agent: `note '{"summary":"From the note."}'; chmod 000 ${path}` });
  expect(p.show('progress.txt')).toContain('From the note.');
});

test.each([
  'touch src/made && chmod 555 src',
  'test -w docs && chmod 555 docs',
  'test -w src/kept && chmod 444 src/kept',
  'mkdir -p out/deep && chmod 000 out/deep out',
])('nothing carries over from the gate `%s`', async (gate) => {
  expect(await run({ gate })).toMatchObject(DONE_AT_ONCE);
});

test('a report is read from a folder that was made read-only, and one that cannot be read is named', async () => {
  const report = (mode) => ({
    gate: `mkdir out; printf '1..1\\nok 1 works\\n' > out/r.tap; chmod ${mode} out`,
    settings: { reports: ['out/*.tap'] },
  });
  expect(await run(report(555))).toMatchObject(DONE_AT_ONCE);
  expect(await run(report(0))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('report that cannot be read'),
  });
});

test.each([
  ['read-only, as Go leaves them', 'chmod -R a-w deps', 'test -e deps/a/f'],
  ['changed although read-only', 'chmod -R a-w deps', 'test ! -s deps/a/f && chmod u+w deps/a/f && echo x > deps/a/f'],
  ['in part unreadable', 'mkdir deps/b; chmod 000 deps/b', 'test -e deps/a/f'],
  ['locked by a test', 'true', 'test -e deps/a/f && chmod 000 deps/a'],
])('dependencies may be %s', async (_, finish, gate) => {
  const setup = `mkdir -p deps/a; touch deps/a/f; ${finish}`;
  expect(await run({ gate, settings: { setup } })).toMatchObject(DONE_AT_ONCE);
});

// Only root can make a file that belongs to another user.
test.runIf(isRoot)("a container's files stop no run, and `clean` says why it cannot remove them", async () => {
  const leave = (name) => `mkdir -m 700 ${name} && touch ${name}/data && ${findProgram('chown')} -R 999 ${name}`;
  const ran = await run({ agent: leave('database'), gate: leave('out'), settings: { reports: ['**/*.tap'] } });
  expect(ran).toMatchObject(DONE_AT_ONCE);
  expect(await ran.pawl('clean')).toMatchObject({ code: 1, stderr: expect.stringContaining('remove it as its owner') });
});

test.for(['home/.gem', 'home/.config', 'home/.docker', 'tools', 'my project/data'])(
  'a sandboxed run does not mind that %s is closed to the user, as `sudo` may leave it',
  async (closed, context) => {
    need(context, 'bubblewrap', hasSandbox);
    const p = project({ settings: { sandbox: 'required', sandboxWrite: ['../shared'] } });
    p.env.PATH += `:${join(p.folder, 'tools/bin')}`;
    writeFiles(p.folder, { [`${closed}/bin/x`]: '', 'home/.netrc': '' });
    chmodSync(join(p.folder, closed), 0);
    expect(await asUser(p, process.execPath, PAWL, 'run')).toMatchObject({ code: 0, stderr: '' });
  },
);

test('the coding tools search past a closed folder', async () => {
  const p = project({ untracked: { 'data/x.md': '' } });
  chmodSync(join(p.root, 'data'), 0);
  const script = `const { codingTools } = await import(process.argv[1]);
    console.log(await codingTools(process.cwd()).find(({ name }) => name === 'glob').run({ pattern: '*.md' }));`;
  const found = await asUser(p, process.execPath, '--input-type=module', '-e', script, join(ROOT, 'dist/index.js'));
  expect(found.output).toBe('README.md\n');
});
