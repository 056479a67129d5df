// A scripted Chat Completions server, in a process of its own so that its work is not counted. No model is involved.
// The model's name is the number of steps. Each reply streams some words and calls `read`, and the last one ends the run.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const WORDS = 'I will read the next file to see how the parser handles this case before changing anything in it.'.split(
  ' ',
);

function chunksOf(step, isLast, bytes) {
  const call = { index: 0, id: `call_${step}`, type: 'function', function: { name: 'read', arguments: '' } };
  const pieces = ['{"path":', `"src/file-${step}`, '.js"}'].map((piece) => ({
    index: 0,
    function: { arguments: piece },
  }));
  const deltas = [
    { role: 'assistant' },
    ...WORDS.map((word) => ({ content: `${word} ` })),
    ...(isLast ? [] : [call, ...pieces].map((each) => ({ tool_calls: [each] }))),
  ];
  const input = Math.ceil(bytes / 4);
  const usage = { prompt_tokens: input, completion_tokens: 30, total_tokens: input + 30 };
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: isLast ? 'stop' : 'tool_calls' }], usage },
  ];
}

let [step, sent] = [0, 0];
const server = createServer(async (request, response) => {
  if (request.method === 'GET') {
    response.end(JSON.stringify({ steps: step, bytes: sent }));
    [step, sent] = [0, 0];
    return;
  }
  const body = await text(request);
  const model = /"model":"(\d+)"/.exec(body)[1];
  sent += body.length;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const chunk of chunksOf(++step, step >= Number(model), body.length)) {
    response.write(
      `data: ${JSON.stringify({ id: `reply_${step}`, object: 'chat.completion.chunk', created: 0, model, ...chunk })}\n\n`,
    );
  }
  response.end('data: [DONE]\n\n');
}).listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/v1`));
