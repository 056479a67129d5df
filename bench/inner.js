// The inner loop's CPU for a step, beside its peers'. Each runs in a process of its own, with loopback as its only network.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median } from './scene.js';

const PEERS = ['ai', 'pi-agent-core', '@openai/agents'];
const ROUNDS = 5;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function measure(name) {
  const confined = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', '--clearenv'];
  return JSON.parse(
    execFileSync('bwrap', [...confined, process.execPath, '--no-warnings', here('peers/measure.js'), name]),
  );
}

export function* figures() {
  execFileSync('sh', [here('peers/install.sh')]);
  const names = ['fetch', 'provider', 'pawl', ...PEERS];
  const rounds = Array.from({ length: ROUNDS }, () => names.map(measure));
  const time = Object.fromEntries(
    names.map((name, index) => [name, median(rounds.map((round) => round[index].milliseconds))]),
  );
  const sent = rounds[0].map(({ bytes }) => bytes);
  if (Math.max(...sent) > 1.1 * Math.min(...sent)) throw new Error(`The histories differ in size: ${sent.join(', ')}.`);
  for (const name of names) {
    yield { what: `CPU for each of 200 streamed steps: ${name}`, value: time[name], unit: 'ms' };
  }
  yield {
    what: 'Pawl against the quickest peer',
    value: time.pawl / Math.min(...PEERS.map((name) => time[name])),
    unit: 'times',
    atMost: 1,
  };
  yield { what: "Pawl against the AI SDK's provider alone", value: time.pawl / time.provider, unit: 'times' };
  yield { what: 'Pawl against bare fetch', value: time.pawl / time.fetch, unit: 'times', atMost: 1.5 };
}
