import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withdrawCredentials } from './credentials.ts';

test('the files that settings name as holding a secret are found, and no others', async () => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-test-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, 'ask.sh'), '#!/bin/sh\necho dummy\n');
  writeFileSync(join(home, 'more'), '[http "https://git.test"]\nsslKey = ~/tls.key\nsslCAInfo = ~/ca.crt\n');
  writeFileSync(
    join(home, '.gitconfig'),
    `[include]
path = more
[core]
askPass = ${home}/ask.sh
excludesFile = ~/ignored
sshCommand = ssh -F /dev/null -o IdentityFile=~/by-option -o UserKnownHostsFile=~/hosts
[credential]
helper = cache --timeout 60 --socket=$HOME/socket
helper = store --file '${home}/my logins'
`,
  );
  for (const name of Object.keys(process.env)) if (name !== 'PATH') vi.stubEnv(name, undefined);
  const env = { HOME: home, GIT_CONFIG_NOSYSTEM: '1', GIT_ASKPASS: '/bin/sh', GIT_SSH_COMMAND: 'ssh -i deploy-key' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);

  const { files } = await withdrawCredentials(join(home, 'worker'));
  expect(files.map((path) => relative(home, path)).toSorted()).toEqual([
    '.config/git',
    '.config/temporalio',
    '.gitconfig',
    'ask.sh',
    'by-option',
    'more',
    'my logins',
    'socket',
    'tls.key',
    'worker/deploy-key',
  ]);
  expect(process.env.GIT_SSH_COMMAND).toBeUndefined();
});
