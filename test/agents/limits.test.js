// The real agent programs at a limit, against a scripted model. Run it with `npm run test:agents`.
import { beforeAll, expect, test } from 'vitest';
import { ends, PROGRAMS, requireNoNetwork, solve, withProgram } from './programs.js';

beforeAll(requireNoNetwork);

test.each(PROGRAMS)('a rate limit of %s is no failure, and the fallback takes over', async (agent) => {
  const limit = {
    status: 429,
    type: 'rate_limit_error',
    error: { code: 429, message: 'Rate limit reached' },
    headers: { 'retry-after': '3600' },
  };
  const p = await withProgram(agent, () => limit, {
    settings: { fallbackAgent: 'cmd:echo done > A.txt', maxIterations: 1, idleTimeout: '24s' },
  });
  expect((await p.run()).code).toBe(0);
  expect(ends(p).map(({ kind, outage }) => [kind, outage])).toEqual([
    ['limited', undefined],
    ['exited', undefined],
  ]);
});

const window = (percent, reset) => ({
  'x-codex-primary-used-percent': String(percent),
  'x-codex-primary-window-minutes': '300',
  'x-codex-primary-reset-at': String(reset),
});

test("Codex's subscription is notional, and Pawl stops at a share of it", async () => {
  const reset = Math.ceil(Date.now() / 1000) + 3600;
  const p = await withProgram('codex', ({ number }) => ({
    command: `sleep ${number < 3 ? 0 : 300}`,
    headers: window(number === 1 ? 50 : 85, reset),
  }));
  const { code, stdout } = await p.run('--max-quota', '80');
  expect([code, stdout]).toEqual([3, expect.stringMatching(/85% of the subscription[^]*\(notional\)/)]);
});

test("Codex's usage limit is waited out until its reset", async () => {
  const reset = Math.ceil(Date.now() / 1000) + 8;
  const limit = { status: 429, type: 'usage_limit_reached', error: { resets_at: reset }, headers: window(100, reset) };
  const p = await withProgram('codex', (request) => (request.number === 1 ? limit : solve(request)));
  expect((await p.run('--max-iterations', '1')).code).toBe(0);
  expect(ends(p)[0]).toEqual({ kind: 'limited', resetsAt: reset * 1000 });
});
