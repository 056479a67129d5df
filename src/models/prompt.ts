import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { callsIn, vendorOf, type ChatMessage, type Model, type Part } from './model.ts';

const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

/** Vendors reject a made-up name on replay, as they do half of an emoji that clipping has left behind. */
const validName = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';

function contentOf(parts: Part[]): AssistantContent {
  return parts.map((part) =>
    part.type === 'tool-call'
      ? {
          type: 'tool-call',
          toolCallId: part.id,
          toolName: validName(part.name),
          input: part.input,
          providerOptions: part.data,
        }
      : { type: part.type, text: part.text.toWellFormed(), providerOptions: part.data },
  );
}

/** Our messages in the AI SDK's form, with what each vendor needs on top. */
export function toPrompt(model: Model, system: string, messages: readonly ChatMessage[]): LanguageModelV3Prompt {
  // When thinking, these reject a tool call that has no reasoning with it. A space will do.
  const needsReasoning = /deepseek|kimi|moonshot/i.test(`${model.provider} ${model.modelId}`);
  const prompt: LanguageModelV3Prompt = system === '' ? [] : [{ role: 'system', content: system.toWellFormed() }];
  for (const message of messages) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      // Some chat templates insist that the roles alternate.
      if (last?.role === 'user' && last.content[0]?.type === 'text') {
        last.content[0].text += `\n\n${message.text.toWellFormed()}`;
      } else prompt.push({ role: 'user', content: [{ type: 'text', text: message.text.toWellFormed() }] });
    } else if (message.role === 'assistant') {
      const lacksReasoning =
        needsReasoning && callsIn(message).length > 0 && !message.parts.some(({ type }) => type === 'reasoning');
      const content = contentOf(lacksReasoning ? [{ type: 'reasoning', text: ' ' }, ...message.parts] : message.parts);
      if (last?.role === 'assistant') last.content.push(...content);
      else prompt.push({ role: 'assistant', content });
    } else {
      const output = {
        type: message.ok ? 'text' : 'error-text',
        value: message.output.toWellFormed() || '(no output)',
      } as const;
      const result = {
        type: 'tool-result',
        toolCallId: message.id,
        toolName: validName(message.name),
        output,
      } as const;
      if (last?.role === 'tool') last.content.push(result);
      else prompt.push({ role: 'tool', content: [result] });
    }
  }
  if (vendorOf(model) === 'anthropic') {
    for (const message of [prompt[0], prompt.at(-1)]) if (message) message.providerOptions = CACHED;
  }
  return prompt;
}
