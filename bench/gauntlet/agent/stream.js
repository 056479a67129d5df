// One call, as Claude Code's stream-json reports it.
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { REQUEST } from '../caps.js';

const { model } = REQUEST;
const usageOf = (count) => ({
  input_tokens: count * REQUEST.inputTokens,
  output_tokens: count * REQUEST.outputTokens,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
});

export function openStream(ledger) {
  const session = randomUUID();
  const print = (event) => writeSync(1, `${JSON.stringify({ ...event, session_id: session })}\n`);
  let requests = 0;
  const usd = () => requests * REQUEST.usd;

  function request(block) {
    ledger.request();
    requests += 1;
    const message = { id: `msg_${randomUUID()}`, role: 'assistant', model, content: [block], usage: usageOf(1) };
    print({ type: 'assistant', message, parent_tool_use_id: null });
  }

  function tool(name, input, content) {
    const id = `toolu_${randomUUID()}`;
    request({ type: 'tool_use', id, name, input });
    print({ type: 'user', message: { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] } });
  }

  function end(fields) {
    const usage = usageOf(requests);
    const modelUsage = {
      [model]: { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens, costUSD: usd() },
    };
    print({ type: 'result', num_turns: requests, total_cost_usd: usd(), usage, modelUsage, ...fields });
    process.exit(fields.is_error ? 1 : 0);
  }

  function answer(text) {
    request({ type: 'text', text });
    end({ subtype: 'success', is_error: false, terminal_reason: 'completed', result: text });
  }

  const fail = (subtype, reason) => end({ subtype, is_error: true, terminal_reason: reason });

  print({ type: 'system', subtype: 'init', model, cwd: process.cwd(), apiKeySource: 'ANTHROPIC_API_KEY' });
  return { usd, tool, answer, fail };
}
