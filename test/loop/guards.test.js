import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { slidingWindow } from '../../dist/index.js';
import { call, play, sent, tool } from './support.js';

test.each([1, 2, 3, 4, 5])(
  'a cycle of %i calls is warned at the third repeat and stopped at the fifth, through compaction',
  async (length) => {
    const script = (_, index) => ({ text: `Reworded ${index}.`, ...call('echo', { n: index % length }) });
    const { reason, requests, ofType } = await play(script, { context: [slidingWindow({ turns: 2 })] });
    expect([reason, requests.length]).toEqual(['doom-loop', 5 * length]);
    expect(requests.findIndex((request) => sent(request).includes('same results 3 times'))).toBe(3 * length);
    expect([ofType('warning').length, ofType('compacted').length > 0]).toEqual([1, true]);
  },
);

test('the count of repeats survives saving', async () => {
  const first = await play(() => call('echo'), { caps: { steps: 4 } });
  const second = await play(() => call('echo'), {
    prompt: undefined,
    messages: JSON.parse(JSON.stringify(first.messages)),
  });
  expect([first.reason, second.reason, second.requests.length]).toEqual(['max-steps', 'doom-loop', 1]);
});

test('polling with changing results is progress, and a failure that only takes longer is not', async () => {
  let polls = 0;
  const script = (_, index) => (index < 20 ? call('poll') : 'Done.');
  expect((await play(script, { tools: [tool('poll', () => `${++polls}s left`)] })).reason).toBe('finished');
  expect(
    (await play(script, { tools: [tool('poll', () => Promise.reject(new Error(`failed in ${++polls}ms`)))] })).reason,
  ).toBe('doom-loop');
});

test.each([
  ['stays the same', () => 'still red', 'no-progress', 20],
  ['changes', (edits) => `${40 - edits} failing`, 'finished', 40],
])('many edits, while the failure of the check %s', async (_, output, reason, expected) => {
  let edits = 0;
  const tools = [tool('edit', (_input, context) => context.changed(`file-${++edits}`))];
  const check = () => ({ ok: edits >= 40, output: output(edits) });
  const run = await play((_request, index) => (index < 40 ? call('edit', { index }) : 'Done.'), {
    tools,
    check,
    context: [slidingWindow({ turns: 3 })],
  });
  expect([run.reason, edits, run.ofType('warning').length]).toEqual([reason, expected, reason === 'finished' ? 0 : 1]);
});

test('"finished" is accepted only when the check passes, and claiming it again and again is a loop', async () => {
  let mended = false;
  const options = { tools: [tool('mend', () => (mended = true))], check: () => ({ ok: mended, output: 'expected 3' }) };
  expect((await play(() => 'All done!', options)).reason).toBe('doom-loop');
  const { reason, requests } = await play(['All done!', call('mend'), 'Now done.'], options);
  expect(reason).toBe('finished');
  expect(sent(requests[1])).toContain('expected 3');
});

test('no cap is ever passed, even by a model that uses all it is allowed and a token for every byte', async () => {
  const greedy = (request, index) => {
    const inputTokens = Buffer.byteLength(
      request.prompt.flatMap(({ content }) => content.map((part) => part.text ?? part.output?.value ?? '')).join(''),
    );
    return { ...call('noise', { index }), usage: { inputTokens, outputTokens: request.maxOutputTokens } };
  };
  const caps = fc.record({
    steps: fc.integer({ min: 0, max: 30 }),
    tokens: fc.integer({ min: 0, max: 200_000 }),
    usd: fc.double({ min: 0, max: 0.3, noNaN: true }),
  });
  const property = fc.asyncProperty(caps, fc.nat(3000), async (cap, size) => {
    const { reason, spent } = await play(greedy, {
      caps: cap,
      tools: [tool('noise', () => '中'.repeat(size))],
      contextWindow: 30_000,
      context: [],
    });
    expect(reason).toMatch(/^max-|^context-overflow$/);
    for (const key of ['steps', 'tokens', 'usd']) expect(spent[key]).toBeLessThanOrEqual(cap[key]);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('the output limit is clamped to what is left', async () => {
  const { requests } = await play(['Done.'], { tools: [], caps: { tokens: 500 } });
  expect(requests[0].maxOutputTokens).toBeGreaterThan(400);
  expect(requests[0].maxOutputTokens).toBeLessThan(500);
});

test('the time cap ends a request that hangs', async () => {
  expect((await play(() => sleep(60_000, 'Late.', { ref: false }), { caps: { milliseconds: 50 } })).reason).toBe(
    'max-time',
  );
});

test('an unknown price is null, and stops the run only if a dollar cap was given', async () => {
  expect(await play(['Done.'], { price: undefined })).toMatchObject({ reason: 'finished', spent: { usd: null } });
  expect(await play(['Done.'], { price: undefined, caps: { usd: 1 } })).toMatchObject({
    reason: 'unmetered',
    requests: [],
  });
});

test('the model is told once when its edits make the check pass', async () => {
  const tools = [tool('edit', (_, context) => context.changed('a'))];
  const script = (_, index) => (index < 9 ? call('edit', { index }) : 'Done.');
  const { requests } = await play(script, { tools, check: () => ({ ok: true, output: '' }) });
  expect([requests[1], requests.at(-1)].map((request) => sent(request).match(/The check passes/g).length)).toEqual([
    1, 1,
  ]);
});

test('the same answer to new words from the user is no loop, and nor is a long reply in pieces', async () => {
  let run = { messages: [] };
  for (let turn = 0; turn < 6; turn++) run = await play([call('echo'), 'Fine.'], { messages: run.messages });
  expect(run.reason).toBe('finished');
  expect((await play((_, index) => ({ text: `Part ${index}`, finish: index < 7 ? 'length' : 'stop' }))).reason).toBe(
    'finished',
  );
});

test('the time cap ends a policy that hangs, and policies still get their ending', async () => {
  const ended = [];
  const context = [{ compact: () => new Promise(() => {}), onEnd: (messages) => void ended.push(...messages) }];
  expect([(await play([], { context, caps: { milliseconds: 50 } })).reason, ended.length]).toEqual(['max-time', 1]);
});
