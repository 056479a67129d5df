import { expect, test } from 'vitest';
import { slidingWindow } from '../../dist/index.js';
import { call, echo, pairingFaults, play, sent, tool } from './support.js';

const plan = (...steps) => call('plan', { steps });
const step = (n) => ({ tool: 'echo', input: JSON.stringify({ n }) });
const strategy = 'plan-and-execute';

test('a plan is run with no model call between its steps', async () => {
  const { reason, requests, results } = await play(
    [plan(step(1), { tool: 'echo', input: { n: 2 } }, step(3)), 'Done.'],
    { strategy },
  );
  expect([reason, requests.length]).toEqual(['finished', 2]);
  expect(results.slice(1).map(({ output }) => output)).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
  expect(pairingFaults(requests[1].prompt)).toEqual([]);
});

test('a step with only a goal goes to the model, and the plan then goes on', async () => {
  const { requests, results, text } = await play(
    [plan({ goal: 'Choose a number' }, step(2)), call('echo', { n: 7 }), 'DONE: chosen.', 'Done.'],
    { strategy },
  );
  expect(sent(requests[1])).toContain('Choose a number');
  expect([results.map(({ output }) => output).slice(1), text]).toEqual([['{"n":7}', '{"n":2}'], 'Done.']);
});

test('a failed step drops the rest, and the model plans again', async () => {
  const tools = [echo, tool('boom', () => Promise.reject(new Error('No.')))];
  const { requests, results } = await play([plan({ tool: 'boom' }, step(1)), plan(step(2)), 'Done.'], {
    strategy,
    tools,
  });
  expect(sent(requests[1])).toContain('Make a new plan');
  expect(results.filter(({ name }) => name === 'echo')).toMatchObject([{ output: '{"n":2}' }]);
});

test("a plan's steps need approval like any other, and the plan survives saving", async () => {
  const options = { strategy, permit: ({ input }) => (input.n === 1 ? 'ask' : 'allow') };
  const { messages, pending } = await play([plan(step(1), step(2))], options);
  const resumed = await play(['Done.'], {
    ...options,
    prompt: undefined,
    messages: JSON.parse(JSON.stringify(messages)),
    approvals: { [pending[0].id]: true },
  });
  expect(resumed.results.map(({ output }) => output)).toEqual(['{"n":1}', '{"n":2}']);
});

test('Reflexion turns a failed trial into a lesson for a fresh one, three trials at most', async () => {
  let mended = false;
  const options = {
    strategy: 'reflexion',
    tools: [tool('mend', () => (mended = true))],
    check: () => ({ ok: mended, output: 'expected 3' }),
  };
  const hopeless = await play(() => 'It is fine.', options);
  expect([hopeless.reason, hopeless.requests.length]).toEqual(['check-failed', 5]);

  const { reason, requests } = await play(['It is fine.', 'Mend it first.', call('mend'), 'Done.'], options);
  expect(reason).toBe('finished');
  expect(sent(requests[1])).toMatch(/It is fine[^]*expected 3/);
  expect(sent(requests[2])).toMatch(/The task[^]*Mend it first/);
  expect(sent(requests[2])).not.toContain('It is fine');
});

test('a subagent has a fresh context, and only its answer comes back', async () => {
  const usage = { inputTokens: 100, outputTokens: 0 };
  const script = [
    call('subagent', { goal: 'Count them.' }),
    call('echo', { detail: 1 }),
    { text: 'Twelve.' },
    { text: 'Done.' },
  ].map((reply) => ({ ...reply, usage }));
  const { requests, spent } = await play(script, { subagents: {} });
  expect(sent(requests[1])).not.toContain('The task');
  expect(sent(requests[3])).toContain('Twelve.');
  expect(sent(requests[3])).not.toContain('detail');
  expect(spent).toMatchObject({ steps: 4, tokens: 400 });
});

test('subagents nest only so deep, and each gets a share of what is left', async () => {
  const canDelegate = ({ tools }) => tools.some(({ name }) => name === 'subagent');
  const script = (request, index) =>
    request.prompt.length > 1 && canDelegate(request)
      ? 'Gave up.'
      : canDelegate(request)
        ? call('subagent', { goal: 'Deeper.' })
        : call('echo', { index });
  const { reason, requests, spent } = await play(script, { subagents: { depth: 2, share: 0.5 }, caps: { steps: 21 } });
  expect(requests.map(canDelegate)).toEqual([true, true, false, false, false, false, true, true]);
  expect([reason, spent.steps]).toEqual(['finished', 8]);
});

test('a goal that is not reached drops the rest of the plan, and is restated after compaction', async () => {
  const script = [
    plan({ goal: 'Mend the tests' }, step(9)),
    ...[1, 2, 3].map((n) => call('echo', { n })),
    'I could not.',
    'Giving up.',
  ];
  const { requests, results } = await play(script, { strategy, context: [slidingWindow({ turns: 1 })] });
  expect(sent(requests[4])).toContain('Mend the tests');
  expect(results.map(({ output }) => output)).not.toContain('{"n":9}');
});

test('an abort in a subagent loses none of its steps or changes', async () => {
  const abort = new AbortController();
  const tools = [tool('edit', ({ path }, context) => [context.changed(path), path === 'b' && abort.abort()])];
  const script = [call('subagent', { goal: 'Edit.' }), call('edit', { path: 'a' }), call('edit', { path: 'b' })];
  const { messages } = await play(script, { tools, subagents: {}, signal: abort.signal });
  expect(messages[0]).toMatchObject({ spent: { steps: 3 }, changed: ['a', 'b'] });
});
