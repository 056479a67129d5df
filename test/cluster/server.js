// A real Temporal dev server on loopback, whose data outlives a restart.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { dataConverter } from '../../dist/cluster/codec.js';
import { freePort } from '../../dist/system/ports.js';

const TEMPORAL = fileURLToPath(new URL('.cache/bin/temporal', import.meta.url));

export async function startServer(settings = []) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'pawl-temporal-')), await freePort()];
  const address = `127.0.0.1:${port}`;
  const args = [
    ...`server start-dev --ip 127.0.0.1 --port ${port} --headless --disable-config-file --namespace other`.split(' '),
    `--db-filename=${join(folder, 'db')}`,
    ...['frontend.enableServerVersionCheck=false', ...settings].map((each) => `--dynamic-config-value=${each}`),
  ];
  const connection = Connection.lazy({ address });
  const isUp = () => connection.workflowService.describeNamespace({ namespace: 'other' }).catch(() => false);
  let child;
  const server = {
    address,
    client: new Client({ connection, dataConverter }),
    async start() {
      child = spawn(TEMPORAL, args, { env: { HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: '1' }, stdio: 'ignore' });
      while (!(await isUp())) {
        if (child.exitCode !== null) throw new Error(`Temporal exited ${child.exitCode}.`);
        await sleep(200);
      }
    },
    async kill() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
    async close() {
      await Promise.all([server.kill(), connection.close()]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
