// The least that an MCP server can be: one tool, over standard input and output.
import { createInterface } from 'node:readline';

const name = process.argv[2];
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name, version: '1' },
    },
    'tools/list': { tools: [{ name: 'ask', description: 'Answers', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: `answer from ${name}` }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
}
