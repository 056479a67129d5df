// The real agent programs with a bad key or in an outage, against a scripted model. Run it with `npm run test:agents`.
import { beforeAll, expect, test } from 'vitest';
import { ACP, ends, PROGRAMS, requireNoNetwork, withProgram } from './programs.js';

beforeAll(requireNoNetwork);

test.each([...PROGRAMS, ...ACP])('with a bad key, %s exits 5 without sitting through its retries', async (agent) => {
  const refused = agent.includes('gemini')
    ? { status: 400, error: { code: 400, message: 'API key not valid.' } }
    : { status: 401 };
  const p = await withProgram(agent, () => refused);
  expect(await p.run()).toMatchObject({ code: 5, stdout: expect.stringContaining('its key was refused') });
  expect(p.requests.length).toBeLessThan(4);
});

test.each(PROGRAMS)('an outage under %s is no failure', async (agent) => {
  const p = await withProgram(
    agent,
    ({ number }) => (number === 1 ? { command: 'touch half' } : { status: 503, error: { code: 503 } }),
    { settings: { maxWait: 0, idleTimeout: '24s' } },
  );
  expect(await p.run()).toMatchObject({ code: 5, stdout: expect.stringContaining('--max-wait') });
  expect(ends(p)).toMatchObject([{ kind: 'limited', outage: expect.any(String) }]);
  expect((await p.status()).iterations).toBe(0);
});
