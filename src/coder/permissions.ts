import { relative } from 'node:path';
import { Refusal } from '../core/errors.ts';
import { simpleCommands, unwrapped } from '../core/shell-words.ts';
import type { Permission } from '../loop/options.ts';
import type { ToolCall } from '../models/model.ts';
import { confined } from './folder.ts';

/** Each rule is a tool's name, or `tool(pattern)` for its command or path. `*` stands for any text. */
export type PermissionRules = Partial<Record<Permission, readonly string[]>>;

type Call = Pick<ToolCall, 'name' | 'input'>;

const wildcard = (pattern: string): RegExp =>
  new RegExp(
    `^${pattern
      .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
      .replace(/ \*$/, '( *)?')
      .replaceAll('*', '.*')}$`,
    's',
  );

function compile(rule: string): (name: string, subject: string | null) => boolean {
  const [, tool, pattern] = /^([\w*-]+)(?:\((.*)\))?$/s.exec(rule) ?? [];
  if (tool === undefined) {
    throw new Refusal(
      `"${rule}" is not a rule about a tool.`,
      'Write a name, or a name and a pattern, such as write or bash(npm test *).',
    );
  }
  const [names, subjects] = [wildcard(tool), pattern === undefined ? null : wildcard(pattern)];
  return (name, subject) => names.test(name) && (subjects === null || (subject !== null && subjects.test(subject)));
}

/** What the patterns are held against: each command in a line, or the path that a file really has. */
function subjectsOf({ name, input }: Call, root: string): { subjects: (string | null)[]; aliases: string[] } {
  if (name === 'bash' && typeof input.command === 'string') {
    const commands = simpleCommands(input.command).map(({ words }) => words);
    // A pattern cannot vouch for where output goes, or for what a substitution will run.
    const isOpaque = /[>`]|[$<]\(/.test(input.command.replace(/\d?>\s*(&\d|\/dev\/null)/g, ''));
    return {
      subjects: [...commands.map((words) => words.join(' ')), ...(isOpaque || commands.length === 0 ? [null] : [])],
      aliases: commands.map((words) => unwrapped(words).join(' ')),
    };
  }
  try {
    return {
      subjects: [typeof input.path === 'string' ? relative(root, confined(root, input.path, 'read', ['/'])) : null],
      aliases: [],
    };
  } catch {
    return { subjects: [null], aliases: [] };
  }
}

/** Deny wins over ask, and ask over allow. With no rule, the coder's own reading is allowed, and the rest gets `otherwise`. */
export function permitBy(rules: PermissionRules, root: string, otherwise: Permission): (call: Call) => Permission {
  const [deny = [], ask = [], allow = []] = [rules.deny, rules.ask, rules.allow].map((list) => list?.map(compile));
  return (call) => {
    const { subjects, aliases } = subjectsOf(call, root);
    const anyOf = (list: typeof deny): boolean =>
      [...subjects, ...aliases].some((subject) => list.some((matches) => matches(call.name, subject)));
    if (anyOf(deny)) return 'deny';
    if (anyOf(ask)) return 'ask';
    const isAllowed = subjects.every((subject) => allow.some((matches) => matches(call.name, subject)));
    return isAllowed || ['read', 'grep', 'glob', 'recall', 'plan', 'subagent'].includes(call.name)
      ? 'allow'
      : otherwise;
  };
}
