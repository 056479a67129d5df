import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../system/process.ts';

const WITHDRAWN = /^(GIT|GH|GITHUB|GITLAB|GCM|SSH|TEMPORAL)_/;
const NAMES_A_SECRET =
  /^(SSH_AUTH_SOCK|GIT_ASKPASS|GIT_CONFIG_GLOBAL|GIT_SSL_KEY|TEMPORAL_CONFIG_FILE|TEMPORAL_TLS_CLIENT_KEY_PATH)$/;

export interface Credentials {
  /** For the worker's own git. */
  env: Environment;
  /** For the sandbox to hide. */
  files: string[];
}

/** Takes whatever opens the remote or Temporal out of the environment that agents and gates inherit. */
export function withdrawCredentials(): Credentials {
  const variables = Object.entries(process.env).filter(([name]) => WITHDRAWN.test(name));
  for (const [name] of variables) delete process.env[name];
  // Git's settings may hold a token, in a URL or a header.
  Object.assign(process.env, { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' });
  const config = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  return {
    env: { GIT_CONFIG_GLOBAL: undefined, GIT_CONFIG_NOSYSTEM: undefined, ...Object.fromEntries(variables) },
    files: [
      join(homedir(), '.gitconfig'),
      ...['git', 'temporalio'].map((name) => join(config, name)),
      ...variables.flatMap(([name, value]) =>
        NAMES_A_SECRET.test(name) && value && value !== '/dev/null' ? value : [],
      ),
    ],
  };
}
