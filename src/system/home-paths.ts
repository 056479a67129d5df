// What the sandbox has to know about a user's home folder and environment.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { findProgram } from './files.ts';
import type { Environment } from './process.ts';

const inHome = (path: string): string => resolve(homedir(), path);

const CREDENTIALS = [
  '.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pypirc .password-store .vault-token .terraform.d',
  '.config/gcloud .config/gh .config/glab-cli .config/git/credentials .config/op .config/temporalio .local/share/keyrings',
  '.cache/git/credential .git-credential-cache .cargo/credentials .cargo/credentials.toml .gem/credentials .cache/huggingface/token',
  '.mozilla .config/google-chrome .config/chromium .bash_history .zsh_history',
].flatMap((line) => line.split(' '));

const MOVED_BY = {
  '.config': 'XDG_CONFIG_HOME',
  '.cache': 'XDG_CACHE_HOME',
  '.local/share': 'XDG_DATA_HOME',
  '.cargo': 'CARGO_HOME',
};

/** The usual place, and the one to which the environment has moved it. */
function placesOf(path: string, env: Environment): string[] {
  const moved = Object.entries(MOVED_BY).flatMap(([usual, variable]) =>
    env[variable] && path.startsWith(`${usual}/`) ? env[variable] + path.slice(usual.length) : [],
  );
  return [path, ...moved].map(inHome);
}

/** Where each agent program keeps its login and settings, by the name of its command. */
function agentHomes(env: Environment): Record<string, (string | undefined)[]> {
  const xdg = (name: string): string[] =>
    [
      env.XDG_CONFIG_HOME || '.config',
      env.XDG_DATA_HOME || '.local/share',
      env.XDG_STATE_HOME || '.local/state',
      env.XDG_CACHE_HOME || '.cache',
    ].map((folder) => join(folder, name));
  return {
    claude: [
      '.claude',
      '.claude.json',
      '.cache/claude',
      '.cache/claude-cli-nodejs',
      '.local/state/claude',
      env.CLAUDE_CONFIG_DIR,
    ],
    codex: ['.codex', env.CODEX_HOME],
    gemini: ['.gemini', env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, '.gemini')],
    qwen: ['.qwen', env.QWEN_HOME],
    opencode: xdg('opencode'),
    cursor: ['.cursor', ...xdg('cursor')],
    amp: ['.amp', ...xdg('amp')],
    aider: ['.aider', '.aider.conf.yml'],
  };
}

function homesOf(names: string[], env: Environment): string[] {
  const homes = Object.entries(agentHomes(env)).filter(([name]) => names.includes(name));
  return homes.flatMap(([, paths]) => paths.flatMap((path) => (path ? inHome(path) : [])));
}

/** The settings of the agents that these words name, as `codex` and `codex-acp` do. Folders are made, since the sandbox could not. */
export function agentSettings(words: string[], env: Environment): string[] {
  const names = words.map((word) => word.replace(/(-(code|cli|agent|ai|acp))*(@.*)?$/, ''));
  return homesOf(names, env).filter((path) => /\.(json|yml)$/.test(path) || canCreate(path));
}

export function credentials(env: Environment): string[] {
  const sockets = env.SSH_AUTH_SOCK ? [env.SSH_AUTH_SOCK] : [];
  return [
    ...CREDENTIALS.flatMap((path) => placesOf(path, env)),
    ...sockets,
    ...homesOf(Object.keys(agentHomes(env)), env),
  ];
}

/** The download caches of the package managers that are installed. They are created, since the sandbox could not. */
export function packageCaches(env: Environment): string[] {
  // An empty variable must count as none, or it would name all of the home folder.
  const cache = (name: string): string => join(env.XDG_CACHE_HOME || '.cache', name);
  const cargo = env.CARGO_HOME || '.cargo';
  const byProgram: Record<string, string[]> = {
    npm: [env.npm_config_cache || env.NPM_CONFIG_CACHE || '.npm', cache('node-gyp')],
    pnpm: ['.local/share/pnpm/store', '.local/state/pnpm', cache('pnpm'), cache('node/corepack')],
    yarn: ['.yarn/berry', cache('yarn'), cache('node/corepack')],
    bun: ['.bun/install/cache'],
    deno: [cache('deno')],
    python3: [env.PIP_CACHE_DIR || cache('pip')],
    uv: [env.UV_CACHE_DIR || cache('uv')],
    poetry: [cache('pypoetry')],
    go: [env.GOCACHE || cache('go-build'), env.GOMODCACHE || join(env.GOPATH?.split(':')[0] || 'go', 'pkg')],
    cargo: [join(cargo, 'registry'), join(cargo, 'git')],
    java: [
      '.m2/repository',
      '.m2/wrapper',
      '.gradle/caches',
      '.gradle/wrapper',
      '.gradle/native',
      '.gradle/daemon',
      '.gradle/.tmp',
    ],
  };
  const installed = Object.entries(byProgram).filter(([program]) => findProgram(program, env.PATH) !== null);
  return installed.flatMap(([, paths]) => paths.map(inHome)).filter(canCreate);
}

function canCreate(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    return true;
  } catch {
    return false;
  }
}

const VENDORS =
  'ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_GENERATIVE_AI|DEEPSEEK|DASHSCOPE|QWEN|MOONSHOT|KIMI|ZHIPU|ZAI|' +
  'MISTRAL|GROQ|XAI|COHERE|TOGETHER|FIREWORKS|PERPLEXITY|OPENROUTER|OPENCODE|CURSOR|AMP|HF';
const MODEL_KEY = new RegExp(
  `^((${VENDORS})_.*(KEY|TOKEN|SECRET|HEADERS|CONTENT)|PAWL_API_KEY|GOOGLE_API_KEY|AWS_BEARER_TOKEN_BEDROCK)$`,
);

export function withoutModelKeys(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !MODEL_KEY.test(name)));
}
