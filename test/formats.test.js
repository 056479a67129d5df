// What each released format looked like. These files are never edited: a later Pawl must open them as they are.
// They come from a scripted agent and a scripted model. The repository holds the branch, with its receipt.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { play, sent, tool } from './loop/support.js';
import { project, ROOT } from './support/project.js';

const stored = (name) => join(ROOT, 'test/formats/1', name);
const read = (name) => readFileSync(stored(name), 'utf8');

function restored() {
  const p = project();
  p.git('fetch', '--quiet', '--update-head-ok', stored('repository.bundle'), '+refs/*:refs/*');
  p.git('reset', '--quiet', '--hard');
  return p;
}

test('a journal of format 1 is shown as it was, and its run goes on to the end', async () => {
  const [p, status] = [restored(), JSON.parse(read('status.json'))];
  p.write({ [`.git/pawl/runs/${status.run}/journal.jsonl`]: read('journal.jsonl') });
  expect(await p.status()).toMatchObject(status);
  expect((await p.pawl('report')).stdout).toMatch(/3 of 4 tasks passed[^]*Which colour/);
  await p.pawl('retry', 'D', '--hint', 'Blue');
  expect((await p.run()).code).toBe(0);
  expect(await p.status()).toMatchObject({ run: status.run, spent: { usd: status.spent.usd + 0.25 } });
});

test('a receipt of format 1 is verified with no journal', async () => {
  const { code, stdout } = await restored().pawl('verify', 'pawl/demo');
  expect([code, stdout]).toEqual([
    4,
    expect.stringMatching(/A +checked[^]*B +examined[^]*C +reviewed[^]*has landed holds/),
  ]);
});

test('a saved agent run of format 1 goes on from its approval', async () => {
  const messages = JSON.parse(read('agent-run.json'));
  const { id } = messages.at(-1).parts[0];
  const {
    reason,
    requests,
    messages: after,
  } = await play(['Both are refunded.'], {
    messages,
    prompt: undefined,
    approvals: { [id]: true },
    tools: [tool('refund', ({ cents }) => `Refunded ${cents}.`)],
  });
  expect([reason, after[0].spent.steps]).toEqual(['finished', 3]);
  expect(sent(requests[0])).toMatch(/Refund both orders.*Refunded 5\..*Refunded 1200\./);
});
