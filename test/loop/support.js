import { z } from 'zod';
import { defineTool, runAgent, scriptedModel } from '../../dist/index.js';

export const call = (name, input = {}) => ({ calls: [{ name, input }] });
export const tool = (name, run, more = {}) =>
  defineTool({ name, description: name, input: z.looseObject({}), run, ...more });
export const echo = tool('echo', (input) => input);

/** Runs a scripted model to the end. */
export async function play(script, options = {}) {
  const model = scriptedModel(script);
  const events = [];
  const run = runAgent({
    model,
    prompt: 'The task.',
    tools: [echo],
    price: { input: 1, output: 2 },
    contextWindow: 100_000,
    ...options,
  });
  for await (const event of run) events.push(event);
  const ofType = (type) => events.filter((event) => event.type === type);
  return {
    ...(await run.result),
    requests: model.requests,
    events,
    ofType,
    results: ofType('tool-result').map(({ result }) => result),
  };
}

export const sent = (request) => JSON.stringify(request.prompt);

/** What any vendor would reject: a call with no result straight after it, or a result with no call. */
export function pairingFaults(prompt) {
  const ids = (message, type) =>
    Array.isArray(message?.content)
      ? message.content.filter((part) => part.type === type).map((part) => part.toolCallId)
      : [];
  return [...prompt, undefined].flatMap((message, index) => {
    const [calls, results] = [ids(prompt[index - 1], 'tool-call'), ids(message, 'tool-result')];
    return calls.toSorted().join() === results.toSorted().join() ? [] : `message ${index}`;
  });
}
