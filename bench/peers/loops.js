// The same agent in each library: one tool, streamed replies, and the whole history sent at each step.
const PROMPT = 'Mend the parser.';
const DESCRIPTION = 'Reads a file.';
const SCHEMA = {
  type: 'object',
  properties: { path: { type: 'string' } },
  required: ['path'],
  additionalProperties: false,
};
const read = ({ path }) => `// ${path}\n${'export const value = parse(input, options);\n'.repeat(23)}`;

async function drain(stream) {
  for await (const _ of stream);
}

/** Each loads its library, and returns a function that makes one run. */
export const LOOPS = {
  fetch: (baseURL) => async (steps) => {
    const messages = [{ role: 'user', content: PROMPT }];
    const tools = [{ type: 'function', function: { name: 'read', description: DESCRIPTION, parameters: SCHEMA } }];
    for (;;) {
      const body = JSON.stringify({ model: String(steps), messages, tools, stream: true });
      const response = await fetch(`${baseURL}/chat/completions`, { method: 'POST', body });
      let [rest, content, id, input] = ['', '', null, ''];
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
        const events = (rest + chunk).split('\n\n');
        rest = events.pop();
        for (const event of events.filter((each) => each !== 'data: [DONE]')) {
          const { delta } = JSON.parse(event.slice(6)).choices[0];
          content += delta.content ?? '';
          id ??= delta.tool_calls?.[0].id ?? null;
          input += delta.tool_calls?.[0].function.arguments ?? '';
        }
      }
      if (id === null) return;
      messages.push({
        role: 'assistant',
        content,
        tool_calls: [{ id, type: 'function', function: { name: 'read', arguments: input } }],
      });
      messages.push({ role: 'tool', tool_call_id: id, content: read(JSON.parse(input)) });
    }
  },

  // The least that any loop over the AI SDK's providers can cost.
  async provider(baseUrl) {
    const { loadModel } = await import('../../dist/index.js');
    const tools = [{ type: 'function', name: 'read', description: DESCRIPTION, inputSchema: SCHEMA }];
    return async (steps) => {
      const model = await loadModel(`compatible/${steps}`, { baseUrl });
      const prompt = [{ role: 'user', content: [{ type: 'text', text: PROMPT }] }];
      for (;;) {
        let [text, call] = ['', null];
        for await (const part of (await model.doStream({ prompt, tools })).stream) {
          if (part.type === 'text-delta') text += part.delta;
          if (part.type === 'tool-call') call = { ...part, input: JSON.parse(part.input) };
        }
        if (call === null) return;
        const output = { type: 'text', value: read(call.input) };
        prompt.push({ role: 'assistant', content: [{ type: 'text', text }, call] });
        prompt.push({ role: 'tool', content: [{ ...call, type: 'tool-result', output }] });
      }
    };
  },

  async pawl(baseUrl) {
    const [{ defineTool, loadModel, runAgent }, { z }] = await Promise.all([
      import('../../dist/index.js'),
      import('zod'),
    ]);
    const tools = [
      defineTool({ name: 'read', description: DESCRIPTION, input: z.object({ path: z.string() }), run: read }),
    ];
    return async (steps) => {
      const model = await loadModel(`compatible/${steps}`, { baseUrl });
      const caps = { steps, tokens: 1e9, usd: 1e6 };
      await drain(
        runAgent({
          model,
          tools,
          caps,
          prompt: PROMPT,
          context: [],
          contextWindow: 1e7,
          price: { input: 1, output: 1 },
        }),
      );
    };
  },

  async ai(baseURL) {
    const [{ ToolLoopAgent, stepCountIs, tool }, { createOpenAICompatible }, { z }] = await Promise.all([
      import('ai'),
      import('@ai-sdk/openai-compatible'),
      import('zod'),
    ]);
    const tools = {
      read: tool({ description: DESCRIPTION, inputSchema: z.object({ path: z.string() }), execute: read }),
    };
    return async (steps) => {
      const model = createOpenAICompatible({ name: 'scripted', baseURL })(String(steps));
      await drain(
        (await new ToolLoopAgent({ model, tools, stopWhen: stepCountIs(steps) }).stream({ prompt: PROMPT })).fullStream,
      );
    };
  },

  async 'pi-agent-core'(baseUrl) {
    const { Agent } = await import('@earendil-works/pi-agent-core');
    const execute = async (_, input) => ({ content: [{ type: 'text', text: read(input) }], details: {} });
    const tools = [{ name: 'read', label: 'read', description: DESCRIPTION, parameters: SCHEMA, execute }];
    const about = {
      api: 'openai-completions',
      provider: 'scripted',
      baseUrl,
      input: ['text'],
      reasoning: false,
      contextWindow: 1e7,
      maxTokens: 8000,
    };
    const cost = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
    return (steps) =>
      new Agent({
        initialState: { model: { ...about, cost, id: String(steps) }, tools },
        getApiKey: () => 'dummy',
      }).prompt(PROMPT);
  },

  async '@openai/agents'(baseURL) {
    const { Agent, OpenAIProvider, Runner, tool } = await import('@openai/agents');
    const runner = new Runner({
      modelProvider: new OpenAIProvider({ apiKey: 'dummy', baseURL, useResponses: false }),
      tracingDisabled: true,
    });
    const tools = [tool({ name: 'read', description: DESCRIPTION, parameters: SCHEMA, execute: read })];
    return async (steps) =>
      drain(
        await runner.run(new Agent({ name: 'bench', model: String(steps), tools }), PROMPT, {
          stream: true,
          maxTurns: steps,
        }),
      );
  },
};
