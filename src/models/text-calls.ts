// Tool calls that a server has passed on as text, in the dialects that open models are trained to write.
import * as z from 'zod';
import { parseJson } from '../core/text.ts';
import type { ToolCall } from './model.ts';
import { parseArguments } from './request.ts';

type Found = Pick<ToolCall, 'name' | 'input' | 'fault'>;

const JsonCall = z.object({ name: z.string(), arguments: z.unknown().optional(), parameters: z.unknown().optional() });
const OPENING = /^[ \t]*(<tool_call>|<function=)|<\|tool_calls?_(section_)?begin\|>/m;
/** The end of the last call in a row of them. */
const CLOSING =
  /(<\/tool_call>|<\/function>|<\|tool_calls?_(section_)?end\|>)(?!\s*(<\/?tool_call>|<function=|<\|tool_call))/;

function fromJson(text: string): Found[] {
  const calls = z.array(JsonCall).safeParse([parseJson(text)].flat()).data ?? [];
  return calls.map(({ name, arguments: given, parameters }) => ({
    name,
    ...parseArguments(JSON.stringify(given ?? parameters ?? {})),
  }));
}

const pairs = (body: string, pattern: RegExp): Record<string, string> =>
  Object.fromEntries([...body.matchAll(pattern)].map(([, key = '', value = '']) => [key.trim(), value]));

const DIALECTS: [RegExp, (first: string, second: string) => Found[]][] = [
  // Qwen3-Coder
  [
    /<function=([\w.-]+)>([^]*?)<\/function>/g,
    (name, body) => [{ name, input: pairs(body, /<parameter=([^>]+)>\n?([^]*?)\n?<\/parameter>/g) }],
  ],
  // Kimi
  [
    /<\|tool_call_begin\|>\s*(?:functions\.)?([\w-]+)(?::\d+)?\s*<\|tool_call_argument_begin\|>([^]*?)<\|tool_call_end\|>/g,
    (name, json) => [{ name, ...parseArguments(json) }],
  ],
  // GLM
  [
    /<tool_call>\s*([\w-]+)\s*((?:<arg_key>[^]*?)?)<\/tool_call>/g,
    (name, body) => [{ name, input: pairs(body, /<arg_key>([^]*?)<\/arg_key>\s*<arg_value>([^]*?)<\/arg_value>/g) }],
  ],
  // Hermes, and the Qwen and SmolLM models that follow it
  [/<tool_call>([^]*?)<\/tool_call>/g, fromJson],
];

/**
 * The calls in a reply, and the text before them. Null if it makes none; no calls if it tries to and
 * fails. A call that is only quoted, in code or in mid-sentence, is not one.
 */
export function recoverCalls(text: string, tools: readonly string[]): { text: string; calls: Found[] } | null {
  const bare = fromJson(text.trim().replace(/^```(?:json)?|```$/g, ''));
  if (bare.length > 0 && bare.every(({ name }) => tools.includes(name))) return { text: '', calls: bare };

  const start = text.replace(/```[^]*?```|`[^`\n]*`/g, (code) => ' '.repeat(code.length)).search(OPENING);
  if (start === -1) return null;
  const [before, rest] = [text.slice(0, start).trim(), text.slice(start)];
  const closing = CLOSING.exec(rest);
  if (!closing) return { text: before, calls: fromJson(rest.replace('<tool_call>', '')) };
  // What follows is the model imagining the result.
  const markup = rest.slice(0, closing.index + closing[0].length);
  for (const [pattern, read] of DIALECTS) {
    const found = [...markup.matchAll(pattern)].map(([, first = '', second = '']) => read(first, second));
    if (found.length > 0) return { text: before, calls: found.some((calls) => calls.length === 0) ? [] : found.flat() };
  }
  return { text: before, calls: [] };
}
