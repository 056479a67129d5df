// Each pinned agent program, set up as a user would set it up: by files in their home folder, with a dummy key.
import { symlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { project, ROOT, writeFiles } from '../support/project.js';
import { modelServer } from './model-server.js';

export function requireNoNetwork() {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
    throw new Error('Use `npm run test:agents`, which cuts the network.');
  }
}

const QUIET = {
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false },
};

const SET_UP = {
  codex: (url) => ({
    model: 'gpt-5',
    env: { SCRIPTED_API_KEY: 'dummy' },
    home: {
      '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses", env_key = "SCRIPTED_API_KEY" }
`,
    },
  }),
  gemini: (url) => ({
    model: 'gemini-2.5-pro',
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_NO_RELAUNCH: 'true' },
    home: {
      '.gemini/.env': 'GEMINI_API_KEY=dummy\n',
      '.gemini/settings.json': { ...QUIET, security: { auth: { selectedType: 'gemini-api-key' } } },
    },
  }),
  opencode: (url) => ({
    model: 'scripted/m1',
    env: Object.fromEntries(
      ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'].map((name) => [
        `OPENCODE_DISABLE_${name}`,
        '1',
      ]),
    ),
    home: {
      '.config/opencode/opencode.json': {
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
            models: {
              m1: { limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15, cache_read: 0.3 } },
            },
          },
        },
        permission: { bash: { 'rm *': 'deny' } },
      },
    },
  }),
  qwen: (url) => ({
    model: 'm1',
    env: { OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'm1' },
    home: {
      '.qwen/settings.json': {
        ...QUIET,
        memory: { enableManagedAutoMemory: false },
        ui: { enableFollowupSuggestions: false },
        security: { auth: { selectedType: 'openai' } },
      },
    },
  }),
};

/** A project whose agent is this program, or this ACP command line, in the sandbox. */
export async function withProgram(agent, script, { settings, ...rest } = {}) {
  const [, isAcp, name] = /^(acp:)?(\w+)/.exec(agent);
  const { url, requests } = await modelServer(script);
  const { model, env, home } = SET_UP[name](url);
  const p = project({
    settings: { agentCmd: undefined, agent, model: isAcp ? null : model, sandbox: 'required', ...settings },
    env,
    ...rest,
  });
  writeFiles(p.env.HOME, home);
  symlinkSync(join(ROOT, 'test/agents/node_modules/.bin', name), join(p.env.PATH, name));
  return { ...p, requests };
}

export const PROGRAMS = ['codex', 'gemini', 'opencode', 'qwen'];
export const ACP = ['acp:qwen --acp --approval-mode default', 'acp:gemini --acp --skip-trust -m gemini-2.5-pro'];

export const solve = ({ task, turn }) => (turn === 0 ? { command: `echo done > ${task}.txt` } : null);
export const ends = (p) => p.events('attempt-ended').map(({ end }) => end);
