// Prints the CPU time for a step of one library's loop, after a short run to warm it up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { LOOPS } from './loops.js';

const STEPS = 200;

const server = spawn(process.execPath, [fileURLToPath(new URL('server.js', import.meta.url))]);
try {
  const url = String(await once(server.stdout, 'data')).trim();
  const tally = async () => (await fetch(url)).json();
  const run = await LOOPS[process.argv[2]](url);
  await run(20);
  await tally();
  const before = process.cpuUsage();
  await run(STEPS);
  const { user, system } = process.cpuUsage(before);
  const { steps, bytes } = await tally();
  if (steps !== STEPS) throw new Error(`It made ${steps} requests.`);
  console.log(JSON.stringify({ milliseconds: (user + system) / 1000 / STEPS, bytes }));
} finally {
  server.kill();
}
