// How each kind of model API streams a reply. Every reply uses the same tokens, so totals can be checked.
export const FRESH = 1000;
export const CACHED = 2000;
/** A fifth of the output is reasoning. */
export const OUTPUT = 100;
const REASONING = 20;

const responses = {
  path: /\/responses$/,
  turn: ({ input }) => input.filter(({ type }) => type === 'function_call_output').length,
  events({ command, text }, id) {
    const item = command
      ? { type: 'function_call', call_id: id, name: 'exec_command', arguments: JSON.stringify({ cmd: command }) }
      : { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] };
    const usage = {
      input_tokens: FRESH + CACHED,
      input_tokens_details: { cached_tokens: CACHED },
      output_tokens: OUTPUT,
      output_tokens_details: { reasoning_tokens: REASONING },
      total_tokens: FRESH + CACHED + OUTPUT,
    };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

const gemini = {
  path: /:(streamG|g)enerateContent/,
  turn: ({ contents }) => contents.filter(({ parts }) => parts.some((part) => part.functionResponse)).length,
  events({ command, text, tool = 'run_shell_command', input = command && { command, description: 'Scripted' } }) {
    const parts = [input ? { functionCall: { name: tool, args: input } } : { text }];
    const usageMetadata = {
      promptTokenCount: FRESH + CACHED,
      cachedContentTokenCount: CACHED,
      candidatesTokenCount: OUTPUT - REASONING,
      thoughtsTokenCount: REASONING,
      totalTokenCount: FRESH + CACHED + OUTPUT,
    };
    return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata }];
  },
};

const chat = {
  path: /\/chat\/completions$/,
  last: 'data: [DONE]\n\n',
  turn: ({ messages }) => messages.filter(({ role }) => role === 'tool').length,
  events({ command, text, tool, input = command && { command, description: 'Scripted' } }, id, { tools = [], model }) {
    const name = tool ?? (tools.some((each) => each.function.name === 'bash') ? 'bash' : 'run_shell_command');
    const call = { index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
    const usage = {
      prompt_tokens: FRESH + CACHED,
      prompt_tokens_details: { cached_tokens: CACHED },
      completion_tokens: OUTPUT,
      completion_tokens_details: { reasoning_tokens: REASONING },
      total_tokens: FRESH + CACHED + OUTPUT,
    };
    const delta = { role: 'assistant', ...(input ? { tool_calls: [call] } : { content: text }) };
    return [
      { id, model, choices: [{ index: 0, delta }] },
      { id, model, choices: [{ index: 0, delta: {}, finish_reason: input ? 'tool_calls' : 'stop' }], usage },
    ];
  },
};

export const WIRES = [responses, gemini, chat];
