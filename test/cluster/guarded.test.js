// A real Temporal server behind TLS, and a real git remote behind a password. The agent is scripted.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../support/project.js';
import { guardGit, guardTemporal, makeCertificates } from './guarded.js';
import { startServer } from './server.js';
import { clusterProject, textIn } from './support.js';

const [API_KEY, PASSWORD] = ['key-0123456789abcdef', 'pw-0123456789abcdef'];

let server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.close());

/** The keys lie where only the settings say, beside a file that is no secret. */
async function guardedProject(options) {
  const p = clusterProject(server, options);
  const keys = join(p.env.HOME, 'my keys');
  writeFiles(keys, { notes: 'no secret\n' });
  makeCertificates(keys);
  const [address, host] = await Promise.all([
    guardTemporal(server.address, keys, API_KEY),
    guardGit(p, `worker:${PASSWORD}`),
  ]);
  p.where[1] = address;
  p.env.REMOTE = `http://${host}/remote.git`;
  p.git('remote', 'set-url', 'origin', p.env.REMOTE);
  p.git('config', '--global', 'credential.helper', 'store --file ~/"my keys/git"');
  writeFiles(p.env.HOME, {
    'my keys/git': `http://worker:${PASSWORD}@${host}\n`,
    '.config/temporalio/temporal.toml': `[profile.default]
api_key = "${API_KEY}"
[profile.default.tls]
server_name = "temporal.test"
server_ca_cert_path = "${keys}/ca.crt"
client_cert_path = "${keys}/client.crt"
client_key_path = "${keys}/client.key"
`,
  });
  return p;
}

test('a run passes through TLS, an API key and a password, and its agent gets none of them', async () => {
  const p = await guardedProject({
    settings: { sandbox: 'required', sandboxWrite: ['../shared'] },
    agent: `{ env; cat ~/.config/temporalio/*; cd ~/"my keys"; cat notes git client.key; git ls-remote "$REMOTE"; cd -; } > "$SHARED/saw" 2>&1
solve`,
  });
  await p.worker('both');
  expect(await p.attach().done).toMatchObject({ code: 0 });
  expect(p.pushed()).toHaveLength(1);
  expect(p.shared('saw')).toMatch(/no secret[^]*could not read Username/);
  const secrets = new RegExp(`${API_KEY}|${PASSWORD}|PRIVATE KEY`);
  expect(p.shared('saw')).not.toMatch(secrets);
  expect(textIn(await p.histories())).not.toMatch(secrets);
});

test('a wrong key, certificate or password is refused at the start, with the cause', async () => {
  const p = await guardedProject({});
  const refusal = async (env) => {
    const before = { ...p.env };
    Object.assign(p.env, env);
    const { done } = p.attach();
    for (const name of Object.keys(env)) p.env[name] = before[name];
    const { code, stderr } = await done;
    return `${code} ${stderr}`;
  };
  const seen = await Promise.all([
    refusal({ TEMPORAL_API_KEY: 'wrong' }),
    refusal({ TEMPORAL_TLS_SERVER_NAME: 'other.test' }),
    refusal({ TEMPORAL_TLS_CLIENT_KEY_PATH: '/absent.key' }),
    refusal({ TEMPORAL_TLS: 'false' }),
    refusal({ GIT_CONFIG_GLOBAL: '/dev/null' }),
  ]);
  expect(seen).toEqual(
    [
      /^2 .*Temporal cannot be used.*: unknown API key\n/,
      /^2 .*does not match certificate's altnames.*temporal\.test\.\n/,
      /^2 .*no such file.*absent\.key/,
      /^2 .*Failed to connect[^]*TEMPORAL_TLS/,
      /^2 .*remote\.git cannot be used.*could not read Username/,
    ].map((cause) => expect.stringMatching(cause)),
  );
});
