import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomically } from '../system/files.ts';
import type { Job } from './agent.ts';
import type { Adapter } from './stream/adapter.ts';
import { eventsOf, MessageEvent } from './stream/messages.ts';
import { count, flag, input, maybe, reading, text } from './stream/shapes.ts';
import { cacheApart } from './stream/tokens.ts';
import { summaryOf, toolCall, toolResult } from './stream/tools.ts';

const Outcome = maybe({ stdout: text, stderr: text, content: text, exitCode: z.number().nullish() });
const Call = maybe({
  name: text,
  args: input,
  result: maybe({ success: Outcome, failure: Outcome, rejected: maybe({}) }),
});

const Event = z.discriminatedUnion('type', [
  MessageEvent,
  z.object({ type: z.literal('tool_call'), subtype: text, call_id: z.string(), tool_call: z.record(z.string(), Call) }),
  z.object({
    type: z.literal('result'),
    is_error: flag,
    usage: maybe({ inputTokens: count, outputTokens: count, cacheReadTokens: count, cacheWriteTokens: count }),
  }),
]);

/** It is documented to take its prompt as an argument, and Linux allows one 128 KB. */
function promptFor({ brief, scratch }: Job): string {
  if (Buffer.byteLength(brief) < 100_000 && !brief.includes('\0')) return brief;
  const path = join(scratch, 'brief.md');
  writeAtomically(path, brief);
  return `Read all of ${path}, and do what it says.`;
}

export const cursor: Adapter = {
  title: 'Cursor',
  program: 'cursor-agent',
  vendor: null,
  modelFlag: '--model',
  login: 'Run `cursor-agent login`',
  localFiles: ['.cursor', '.cursorrules', 'AGENTS.md'],
  run(session, args) {
    function takeCall({
      subtype,
      call_id: id,
      tool_call: named,
    }: Extract<z.infer<typeof Event>, { type: 'tool_call' }>): void {
      // The key names the tool, as in `shellToolCall`.
      const [key = '', call] = Object.entries(named).find(([, value]) => value) ?? [];
      const name = call?.name ?? key.replace(/ToolCall$/, '');
      if (subtype === 'started') return session.working(toolCall(id, name, call?.args ?? {}));
      const { success, failure, rejected } = call?.result ?? {};
      const { stdout, stderr, content, exitCode } = success ?? failure ?? {};
      session.working(toolResult(id, Boolean(success) && !exitCode, [stdout, stderr, content].join('')));
      if (rejected) session.denied([`${name} (${summaryOf(call?.args ?? {})})`]);
    }

    function take(event: z.infer<typeof Event>): void {
      if (event.type === 'tool_call') return takeCall(event);
      if (event.type !== 'result') return session.working(...eventsOf(event));
      const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = event.usage ?? {};
      session.meter.settle(cacheApart(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens));
      // Its `result` is the agent's own words, so nothing is read from it.
      session.finished(event.is_error ? { message: 'its run failed' } : null);
    }
    const flags = ['--print', '--force', '--trust', '--approve-mcps', '--output-format', 'stream-json'];
    return session.run(
      { argv: ['cursor-agent', ...flags, ...args, promptFor(session.job)], input: '' },
      reading(Event, take),
    );
  },
};
