// Who does the work, and what happens when they cannot. The agents are scripted. Those that stand in for Cursor and Amp
// print streams written from their makers' documentation.
import { expect, test } from 'vitest';
import { project, story, writeFiles } from '../support/project.js';

const print = (...events) => events.map((event) => `cat <<'END'\n${JSON.stringify(event)}\nEND\n`).join('');

function withProgram(name, script, options) {
  const p = project({
    ...options,
    settings: { agentCmd: undefined, agent: name.replace('-agent', ''), ...options?.settings },
  });
  writeFiles(p.env.PATH, {
    [name]: `#!/bin/sh\nprintf '%s\\n' "$@" > "$SHARED/args"; cat > "$SHARED/input"\n${script}`,
  });
  return p;
}
const ends = (p) => p.events('attempt-ended').map(({ end }) => end.kind);

test('a task and a role each get their own agent and model, and a stronger one is tried before parking', async () => {
  const who = (name) => `cmd:echo ${name} $PAWL_ROLE $PAWL_TASK_ID $PAWL_MODEL >> "$SHARED/who"`;
  const p = project({
    stories: [story('A'), story('B', { agent: `${who('own')}; echo done > B.txt` })],
    settings: {
      agentCmd: `${who('usual').slice(4)}; if [ $PAWL_MODEL = large ]; then test ! -e junk && echo done > A.txt; else touch junk; fi`,
      model: 'small',
      strongerModel: 'large',
      maxAttempts: 1,
      review: true,
      reviewAgent: `${who('critic')}; mkdir -p .pawl; echo '{"approve":true}' > .pawl/note.json`,
    },
  });
  expect((await p.run()).code).toBe(0);
  expect(p.shared('who').trim().split('\n')).toEqual([
    'usual implement A small',
    'usual implement A large',
    'critic review A',
    'own implement B',
    'critic review B',
  ]);
});

test('a task is parked when the stronger one fails too', async () => {
  const p = project({ agent: 'true', settings: { strongerModel: 'large', maxAttempts: 1 } });
  expect((await p.run()).code).toBe(4);
  expect(p.calls()).toHaveLength(2);
});

test.each([
  [{ stories: [story('A'), story('B', { agent: 'codx' })] }, 'Did you mean "codex"?'],
  [{ settings: { fallbackAgent: 'gemini' } }, '`gemini` was not found'],
  [{ settings: { reviewAgent: 'amp', reviewModel: 'x' } }, 'Amp chooses its own model'],
])('an agent that would be needed later is refused at the start: %j', async (options, cause) => {
  const p = project(options);
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(p.calls()).toEqual([]);
});

test('a second agent that reports no cost makes the total unknown, and stops a run with a dollar cap', async () => {
  const p = project({
    stories: [story('A'), story('B', { agent: 'cmd:echo done > B.txt' }), story('C')],
    agent: 'spend 1; solve',
  });
  expect(await p.run('--max-usd', '9')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('cost unknown, at least $1.00'),
  });
  expect((await p.states()).C).toBe('pending');
});

const shell = (subtype, command, result) => ({
  type: 'tool_call',
  subtype,
  call_id: command,
  tool_call: { shellToolCall: { args: { command }, result } },
});

test('Cursor: events, totals at the end, a denied command, and a result that is kept when it then hangs', async () => {
  const stream = print(
    { type: 'system', subtype: 'init', model: 'Auto' },
    { type: 'assistant', message: { content: [{ type: 'text', text: 'Rate limit 429, says the file.' }] } },
    shell('started', 'ls'),
    shell('completed', 'ls', { success: { stdout: 'README.md', exitCode: 0 } }),
    shell('started', 'rm x'),
    shell('completed', 'rm x', { rejected: { reason: 'denied' } }),
    {
      type: 'result',
      subtype: 'success',
      is_error: false,
      usage: { inputTokens: 10, outputTokens: 5, cacheReadTokens: 900, cacheWriteTokens: 1 },
    },
  );
  const p = withProgram('cursor-agent', `echo done > A.txt\n${stream}sleep 300`, {
    settings: { model: 'm', agentArgs: ['--x', 'a b'] },
  });
  expect(await p.run()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Cursor was denied permission for shell (rm x)'),
  });
  expect(p.shared('args')).toMatch(/stream-json\n--model\nm\n--x\na b\nYou are one attempt/);
  expect([ends(p), (await p.status()).spent]).toMatchObject([['exited'], { tokens: 16, usd: null }]);
  expect((await p.pawl('log', '1')).stdout).toContain('> shell: ls\n    README.md');
});

test.each([
  ["Error: Authentication required. Please run 'agent login' first", 'cursor-agent login'],
  ['Error: Cannot use this model: m', 'Cursor did not start: Error: Cannot use this model'],
])('Cursor: %s', async (complaint, told) => {
  const p = withProgram('cursor-agent', `echo "${complaint}" >&2; exit 1`);
  expect(await p.run()).toMatchObject({ code: 5, stdout: expect.stringContaining(told) });
});

const request = (cmd) => ({
  type: 'assistant',
  message: {
    content: [{ type: 'tool_use', id: cmd, name: 'Bash', input: { cmd } }],
    usage: {
      input_tokens: 10,
      cache_creation_input_tokens: 60,
      cache_read_input_tokens: 900,
      output_tokens: 30,
      max_tokens: 168_000,
    },
  },
});

test('Amp: metered live, priced as the user says, and stopped by a cap', async () => {
  const p = withProgram('amp', `${print(request('a'), request('b'))}sleep 300`, { settings: { price: '1000,1000,0' } });
  expect((await p.run('--max-usd', '0.2')).code).toBe(3);
  expect((await p.status()).spent).toMatchObject({ tokens: 200, usd: 0.2 });
  expect(p.shared('input')).toContain('## Task A');
});

const failure = (error) => print({ type: 'result', subtype: 'error_during_execution', is_error: true, error });

test('Amp: a limit moves the work to the fallback, and uses no iteration', async () => {
  const p = withProgram('amp', failure('Rate limit exceeded'), {
    stories: [story('A'), story('B')],
    settings: { fallbackAgent: 'cmd:echo done > $PAWL_TASK_ID.txt', maxIterations: 2 },
  });
  expect((await p.run()).code).toBe(0);
  expect(ends(p)).toEqual(['limited', 'exited', 'exited']);
});

test.each([
  ['has never answered', '', 'Once the agent works again'],
  ['has answered before', print(request('a')), '--max-wait'],
])('Amp: an outage of a model that %s', async (_, before, advice) => {
  const p = withProgram('amp', before + failure('503 overloaded'));
  expect(await p.run('--max-wait', '30s')).toMatchObject({ code: 5, stdout: expect.stringContaining(advice) });
  expect((await p.status()).iterations).toBe(0);
});

test('a share of a subscription that no agent reports stops the run, saying so', async () => {
  const p = project({ stories: [story('A'), story('B')] });
  expect(await p.run('--max-quota', '80')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('cannot meter its share'),
  });
});

test.each([
  ['exits at once', 'acp:echo no such mode >&2; exit 2', 'did not start: no such mode'],
  ['does not speak it', 'acp:echo hello', 'did not start'],
])('an ACP agent that %s is unavailable', async (_, agent, told) => {
  const p = project({ settings: { agentCmd: undefined, agent } });
  expect(await p.run()).toMatchObject({ code: 5, stdout: expect.stringContaining(told) });
});

const codexFails = (message) => print({ type: 'turn.failed', error: { message } });
const geminiFails = (message, code) => `${print({ type: 'result', status: 'error', error: { message } })}exit ${code}`;
const step = print({ type: 'step_finish', part: { tokens: { input: 5 } } });

test.each([
  ['codex', codexFails('Your access token could not be refreshed because it has expired.'), 'unavailable'],
  ['codex', codexFails('Quota exceeded. Check your plan and billing details.'), 'unavailable'],
  ['gemini', geminiFails('Something new', 173), 'limited'],
  [
    'cursor-agent',
    `${print({ type: 'result', is_error: true })}echo You have hit your usage limit >&2; exit 1`,
    'limited',
  ],
  [
    'qwen',
    `echo {}; echo MCP server failed to connect: Unauthorized >&2; echo Reached max turns >&2; exit 53`,
    'exited',
  ],
  ['opencode', step + print({ type: 'error', error: { data: { statusCode: 400, message: 'Bad image' } } }), 'exited'],
])('%s: its own error is read for what it is (%#)', async (name, script, kind) => {
  const p = withProgram(name, script);
  await p.run('--max-wait', '0', '--max-iterations', '1');
  expect(ends(p)).toEqual([kind]);
});
