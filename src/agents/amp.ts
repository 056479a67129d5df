import * as z from 'zod';
import type { Adapter } from './stream/adapter.ts';
import { Denials, eventsOf, MessageEvent, RequestUsage, tokensIn } from './stream/messages.ts';
import { flag, reading, text } from './stream/shapes.ts';

const Event = z.discriminatedUnion('type', [
  MessageEvent,
  z.object({
    type: z.literal('result'),
    is_error: flag,
    error: text,
    usage: RequestUsage,
    permission_denials: Denials,
  }),
]);

/** Amp says how large its window is beside each request's usage. */
const Window = z.object({ message: z.object({ usage: z.object({ max_tokens: z.number().min(50_000) }) }) });

export const amp: Adapter = {
  title: 'Amp',
  program: 'amp',
  vendor: null,
  modelFlag: null,
  login: 'Run `amp login`',
  localFiles: ['.amp', '.agents/skills', 'AGENTS.md'],
  run(session, args) {
    const { meter } = session;
    const take = reading(Event, (event) => {
      if (event.type === 'result') {
        meter.settle(tokensIn(event.usage));
        session.denied(event.permission_denials);
        session.finished(event.is_error ? { message: event.error ?? '' } : null);
      } else {
        session.working(...eventsOf(event));
        meter.request({
          id: event.message.id,
          tokens: tokensIn(event.message.usage),
          aside: Boolean(event.parent_tool_use_id),
        });
      }
    });
    return session.run({ argv: ['amp', '--dangerously-allow-all', ...args, '--stream-json', '--execute'] }, (json) => {
      meter.window = Window.safeParse(json).data?.message.usage.max_tokens ?? meter.window;
      take(json);
    });
  },
};
