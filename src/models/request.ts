// The one adapter between the loop and AI SDK providers.
import type { LanguageModelV3, LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import * as z from 'zod';
import { parseJson } from '../core/text.ts';
import type { ChatMessage, Model, Part, ProviderData, ToolCall, ToolSpec } from './model.ts';
import type { Tokens } from './prices.ts';
import { toPrompt } from './prompt.ts';

export interface Request {
  model: Model;
  system: string;
  messages: readonly ChatMessage[];
  tools: ToolSpec[];
  maxOutputTokens: number;
  providerOptions: ProviderData;
  signal: AbortSignal;
  /** Called for every part of the stream, with its text if it has any. */
  onPart(kind: 'text' | 'reasoning' | 'other', text: string): void;
}

export interface Reply {
  parts: Part[];
  finish: 'stop' | 'tool-calls' | 'length' | 'content-filter';
  /** Null if the server did not say. */
  tokens: Tokens | null;
}

const CacheHits = z.object({ prompt_cache_hit_tokens: z.number().nullish(), cached_tokens: z.number().nullish() });

function tokensOf({ inputTokens: input, outputTokens: output, raw }: LanguageModelV3Usage): Tokens | null {
  if (!input.total) return null;
  // DeepSeek and Kimi each have a field of their own, which the generic provider does not read.
  const hits = input.cacheRead ? undefined : CacheHits.safeParse(raw).data;
  const cacheReadTokens = input.cacheRead || (hits?.prompt_cache_hit_tokens ?? hits?.cached_tokens ?? 0);
  const cacheWriteTokens = input.cacheWrite ?? 0;
  return {
    inputTokens: Math.max(0, input.total - cacheReadTokens - cacheWriteTokens),
    outputTokens: output.total ?? 0,
    cacheReadTokens,
    cacheWriteTokens,
  };
}

export function parseArguments(text: string): Pick<ToolCall, 'input' | 'fault'> {
  const once = parseJson(text.trim() || '{}');
  const value = typeof once === 'string' ? parseJson(once) : once;
  if (typeof value === 'object' && !Array.isArray(value)) return { input: { ...value } };
  return { input: {}, fault: `The arguments were not a valid JSON object: ${text.slice(0, 200)}` };
}

function withData(part: Part, data: ProviderData | undefined): void {
  for (const [provider, values] of Object.entries(data ?? {})) {
    part.data = { ...part.data, [provider]: { ...part.data?.[provider], ...values } };
  }
}

const Thinking = z.object({ budgetTokens: z.number() });
const LEAST_THINKING = 1024;

export function thinkingBudget(options: ProviderData = {}): number {
  return Thinking.safeParse(options.anthropic?.thinking).data?.budgetTokens ?? 0;
}

/** Anthropic's provider adds the thinking budget to the limit that it is given, so the two must share ours. */
function limitsOf({ maxOutputTokens, providerOptions }: Request): Pick<Request, 'maxOutputTokens' | 'providerOptions'> {
  const wanted = thinkingBudget(providerOptions);
  if (wanted === 0) return { maxOutputTokens, providerOptions };
  const affordable = Math.min(wanted, Math.floor(maxOutputTokens * 0.8));
  const budgetTokens = affordable < LEAST_THINKING ? 0 : affordable;
  const thinking = budgetTokens === 0 ? { type: 'disabled' } : { type: 'enabled', budgetTokens };
  return {
    maxOutputTokens: maxOutputTokens - budgetTokens,
    providerOptions: { ...providerOptions, anthropic: { ...providerOptions.anthropic, thinking } },
  };
}

type Finish = Extract<LanguageModelV3StreamPart, { type: 'finish' }>;

/** Null if the stream was cut. */
function reasonOf(given: Finish['finishReason'] | undefined): Reply['finish'] | null {
  const { unified = 'error', raw } = given ?? {};
  if (unified === 'stop' || unified === 'tool-calls' || unified === 'length' || unified === 'content-filter') {
    return unified;
  }
  if (raw === undefined || /error|abort|interrupt|resource/i.test(raw)) return null;
  // Gemini gives a malformed call a finish reason of its own. The model can be asked again, but a cut stream cannot.
  return unified === 'error' ? 'tool-calls' : 'stop';
}

function kindOf({ type }: LanguageModelV3StreamPart): 'text' | 'reasoning' | 'other' {
  if (type.startsWith('text-')) return 'text';
  return type.startsWith('reasoning-') ? 'reasoning' : 'other';
}

/** Makes one streaming request. Throws unless the stream ends with a clean finish: a cut one may hold half a call. */
export async function requestOnce(request: Request): Promise<Reply> {
  const { model, signal } = request;
  const { maxOutputTokens, providerOptions } = limitsOf(request);
  const { stream } = await (model as unknown as LanguageModelV3).doStream({
    prompt: toPrompt(model, request.system, request.messages),
    tools: request.tools.length > 0 ? request.tools.map((tool) => ({ type: 'function', ...tool })) : undefined,
    maxOutputTokens,
    providerOptions: { ...providerOptions, openai: { store: false, ...providerOptions.openai } },
    abortSignal: signal,
  });

  const parts: Part[] = [];
  const open = new Map<string, Exclude<Part, ToolCall>>();
  let finish: Finish | undefined;
  for await (const chunk of stream) {
    if (chunk.type === 'error') throw chunk.error;
    if (chunk.type === 'finish') finish = chunk;
    if (chunk.type === 'tool-call' && !chunk.providerExecuted) {
      const call: Part = {
        type: 'tool-call',
        id: chunk.toolCallId,
        name: chunk.toolName,
        ...parseArguments(chunk.input),
      };
      withData(call, chunk.providerMetadata);
      parts.push(call);
    }
    const type = kindOf(chunk);
    const delta = 'delta' in chunk ? chunk.delta : '';
    request.onPart(type, delta);
    if (type === 'other' || !('id' in chunk)) continue;
    const key = `${type} ${chunk.id}`;
    const part = (chunk.type.endsWith('-start') ? undefined : open.get(key)) ?? { type, text: '' };
    if (open.get(key) !== part) parts.push(part);
    open.set(key, part);
    part.text += delta;
    if ('providerMetadata' in chunk) withData(part, chunk.providerMetadata);
  }

  const reason = finish && reasonOf(finish.finishReason);
  if (!finish || !reason) throw new Error('the reply was cut off before it had finished');
  const kept = parts.filter(
    (part) => part.type === 'tool-call' || part.text.trim() !== '' || (part.type === 'reasoning' && part.data),
  );
  return { parts: kept, finish: reason, tokens: tokensOf(finish.usage) };
}
