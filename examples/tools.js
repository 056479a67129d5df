// An agent with one tool and a check. The model is scripted: for a real one, use `await loadModel('anthropic/NAME')`.
import { defineTool, runAgent, scriptedModel } from 'pawl';
import { z } from 'zod';

let stock = 3;
const restock = defineTool({
  name: 'restock',
  description: 'Adds items to the stock.',
  input: z.object({ count: z.number().positive() }),
  run: ({ count }) => `The stock is now ${(stock += count)}.`,
});

const run = runAgent({
  model: scriptedModel(['Nothing to do.', { calls: [{ name: 'restock', input: { count: 7 } }] }, 'Restocked.']),
  prompt: 'Bring the stock up to ten.',
  tools: [restock],
  check: () => ({ ok: stock === 10, output: `The stock is ${stock}.` }),
  caps: { steps: 10 },
});

for await (const event of run) if (event.type === 'check') console.log(`check: ${event.output}`);
console.log((await run.result).reason);
