// Drives the built-in agent with a real, small, local model, and tries recall with a real embedding model.
// It reports what happens and asserts nothing, since a weak model may solve nothing. Usage: run.js [agent|run|recall]...
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { loadEmbeddingModel, memory } from '../dist/index.js';
import { freePort } from '../dist/system/ports.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'pawl-trial-'));
const env = { PATH: process.env.PATH, HOME: folder, PAWL_HOME: join(folder, 'checkouts') };

async function serve(file, ...flags) {
  const port = await freePort();
  const log = openSync(join(folder, `${file}.log`), 'w');
  const args = ['--model', here(`.cache/${file}`), '--host', '127.0.0.1', '--port', port, '--parallel', 1, ...flags];
  const server = spawn(here('.cache/llama/bin/llama-server'), args, { env, stdio: ['ignore', log, log] });
  process.on('exit', () => server.kill());
  server.unref();
  while (!(await fetch(`http://127.0.0.1:${port}/health`).catch(() => null))?.ok) {
    if (server.exitCode !== null) throw new Error(`llama-server stopped. Its log is in ${folder}.`);
    await sleep(300);
  }
  return `http://127.0.0.1:${port}/v1`;
}

let chatUrl;
async function pawl(name, files, ...args) {
  chatUrl ??= await serve(
    'chat.gguf',
    '--ctx-size',
    8192,
    '--temp',
    0.3,
    '--seed',
    1,
    '--jinja',
    '--chat-template-file',
    here('chat-template.jinja'),
    '--skip-chat-parsing',
  );
  const cwd = join(folder, name);
  mkdirSync(cwd);
  for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
  execFileSync(
    'sh',
    ['-c', 'git init -q && git add -A && git -c user.name=T -c user.email=t@localhost commit -qm start --allow-empty'],
    { cwd, env },
  );
  const model = [
    '--model',
    'compatible/local',
    '--base-url',
    chatUrl,
    '--context-window',
    '8192',
    '--max-output-tokens',
    '300',
    '--max-steps',
    '10',
  ];
  console.log(`\n=== ${name}`);
  console.log(
    `=== ${name}: exit ${spawnSync(process.execPath, [here('../bin/pawl.js'), ...args, ...model], { cwd, env, stdio: 'inherit' }).status}`,
  );
}

const BUG = {
  'add.js': 'exports.add = (a, b) => a - b;\n',
  'test.js':
    "if (require('./add.js').add(1, 2) !== 3) {\n  console.log('add(1, 2) should be 3');\n  process.exit(1);\n}\n",
};
const STORIES = [
  { id: 'A', title: 'Create a file hello.txt that contains the word hello', check: 'grep -qi hello hello.txt' },
  { id: 'B', title: 'In add.js, replace "a - b" with "a + b"', check: 'node test.js' },
];

const trials = {
  async agent() {
    await pawl('create', {}, 'agent', STORIES[0].title, '--check', STORIES[0].check, '--yes');
    await pawl('edit', BUG, 'agent', STORIES[1].title, '--check', 'node test.js', '--yes');
    await pawl(
      'debug',
      BUG,
      'agent',
      'node test.js fails. Find the bug and fix it.',
      '--check',
      'node test.js',
      '--yes',
    );
  },

  async run() {
    await pawl(
      'loop',
      { ...BUG, 'prd.json': JSON.stringify({ userStories: STORIES }) },
      'run',
      '--agent',
      'builtin',
      '--max-iterations',
      '2',
    );
  },

  /** Each question shares no content word with the fact that answers it. The pairs are model-written. */
  async recall() {
    const pairs = JSON.parse(readFileSync(here('recall.json'), 'utf8'));
    const embeddingModel = await loadEmbeddingModel('compatible/local', {
      baseUrl: await serve('embedding.gguf', '--embeddings'),
    });
    for (const [how, store] of Object.entries({
      keywords: memory(),
      'keywords and vectors': memory({ embeddingModel }),
    })) {
      await store.onDrop(
        pairs.map(({ fact }) => ({ role: 'user', text: fact })),
        { emit: console.log },
      );
      const ranks = [];
      for (const { fact, question } of pairs) ranks.push((await store.recall(question)).indexOf(fact));
      const count = (most) => ranks.filter((rank) => rank >= 0 && rank < most).length;
      console.log(`${how}: of ${pairs.length}, ${count(1)} found first and ${count(5)} among the five shown`);
    }
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(trials)) await trials[name]();
console.log(`\nThe projects and the servers' logs are in ${folder}`);
