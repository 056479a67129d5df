// A run that stops for an approval, is saved as JSON, and is resumed. The model is scripted.
import { defineTool, runAgent, scriptedModel } from 'pawl';
import { z } from 'zod';

const refund = defineTool({
  name: 'refund',
  description: 'Pays a customer back.',
  input: z.object({ cents: z.number() }),
  run: ({ cents }) => `Refunded ${cents} cents.`,
});

/** @type {import('pawl').AgentOptions} */
const options = {
  model: scriptedModel([{ calls: [{ name: 'refund', input: { cents: 1200 } }] }, 'The refund is on its way.']),
  tools: [refund],
  permit: (_call, tool) => (tool.readOnly ? 'allow' : 'ask'),
};

const paused = await runAgent({ ...options, prompt: 'Refund order 17.' }).result;
console.log(paused.reason, JSON.stringify(paused.pending.map((call) => call.input)));
const saved = JSON.stringify(paused.messages);

// Later, perhaps in another process:
const approvals = Object.fromEntries(paused.pending.map((call) => [call.id, true]));
const resumed = await runAgent({ ...options, messages: JSON.parse(saved), approvals }).result;
console.log(resumed.reason, resumed.text);
