// The stand-in's own record of its calls and requests. No figure comes from a runner's accounts.
import { appendFileSync } from 'node:fs';
import { REQUEST } from './caps.js';
import { read } from './files.js';

export function ledgerAt(path) {
  const lines = () => (read(path) ?? '').split('\n');
  return {
    call: (about) => appendFileSync(path, `call ${about}\n`),
    request: () => appendFileSync(path, 'request\n'),
    calls: (about = '') => lines().filter((line) => line.startsWith(`call ${about}`)).length,
    usd: () => lines().filter((line) => line === 'request').length * REQUEST.usd,
  };
}
