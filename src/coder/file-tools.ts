import { chmodSync } from 'node:fs';
import { relative } from 'node:path';
import * as z from 'zod';
import { clip, plural } from '../core/text.ts';
import { defineTool, type Tool, type ToolContext } from '../loop/tool.ts';
import { writeAtomically } from '../system/files.ts';
import { confined } from './folder.ts';
import { lineEndOf, replaceIn } from './replace.ts';
import { readSource, stampOf, type SourceFile } from './source-file.ts';

const path = z.string().min(1);
const LINES_AT_ONCE = 2000;

function checkEncodable({ opaque }: SourceFile, name: string, text: string, known: string): void {
  if (opaque && Array.from(text).some((character) => character > '\x7f' && !known.includes(character))) {
    throw new Error(`${name} is not UTF-8, so only ASCII can be added to it. Use edit, on the ASCII parts.`);
  }
}

export function fileTools(root: string, alsoReadable: string[], isReadOnly: (path: string) => boolean): Tool[] {
  /** Opens a file for changing, unless it has changed since the model saw it. */
  function openFresh(given: string, context: ToolContext): { real: string; name: string; file: SourceFile | null } {
    const real = confined(root, given, 'write');
    const name = relative(root, real);
    if (isReadOnly(name)) throw new Error(`${given} is read-only: only the user may change it.`);
    const file = readSource(real, given);
    const seen = Object.hasOwn(context.seen, name) ? context.seen[name] : undefined;
    if (!file || seen === undefined || seen === file.stamp) return { real, name, file };
    context.seen[name] = file.stamp;
    throw new Error(
      `${given} has changed since you read it, so nothing was written. It now holds:\n${clip(file.text, 20_000)}`,
    );
  }

  function save({ real, name, file }: ReturnType<typeof openFresh>, bytes: Buffer, context: ToolContext): void {
    if (file?.stamp !== stampOf(bytes)) {
      writeAtomically(real, bytes);
      if (file) chmodSync(real, file.mode);
      context.changed(name);
    }
    context.seen[name] = stampOf(bytes);
  }

  const read = defineTool({
    name: 'read',
    description: 'Reads a text file, or `limit` lines of it from line `offset`.',
    input: z.object({ path, offset: z.number().min(0).optional(), limit: z.number().min(1).optional() }),
    readOnly: true,
    run({ path: given, offset = 1, limit = LINES_AT_ONCE }, context) {
      const real = confined(root, given, 'read', alsoReadable);
      const file = readSource(real, given);
      if (!file) throw new Error(`There is no file ${given}. Use glob to see what there is.`);
      context.seen[relative(root, real)] = file.stamp;
      const lines = file.text.replaceAll('\r\n', '\n').split(/(?<=\n)/);
      const from = Math.max(0, Math.floor(offset) - 1);
      if (from >= lines.length) throw new Error(`${given} has only ${plural(lines.length, 'line')}.`);
      const to = from + Math.floor(limit);
      return (
        (lines.slice(from, to).join('') || '(The file is empty.)') +
        (to < lines.length ? `[${lines.length - to} more lines, from offset ${to + 1}]` : '')
      );
    },
  });

  const write = defineTool({
    name: 'write',
    description: 'Creates a file, or replaces all of it.',
    input: z.object({ path, content: z.string() }),
    run({ path: given, content }, context) {
      const opened = openFresh(given, context);
      const { file } = opened;
      const text = file?.text.includes('\n') ? content.replace(/\r?\n/g, lineEndOf(file.text)) : content;
      if (file) checkEncodable(file, given, content, '');
      save(opened, file ? file.encode(text.replace(/^\ufeff/, '')) : Buffer.from(text), context);
      return `Wrote ${opened.name}.`;
    },
  });

  const edit = defineTool({
    name: 'edit',
    description: 'Replaces `oldText` in a file with `newText`. It must match exactly and once, unless `all` is set.',
    input: z.object({ path, oldText: z.string().min(1), newText: z.string(), all: z.boolean().optional() }),
    run({ path: given, oldText, newText, all = false }, context) {
      const opened = openFresh(given, context);
      const { file } = opened;
      if (!file) throw new Error(`There is no file ${given}. Use write to create it.`);
      if (oldText === newText) throw new Error('The old and the new text are the same.');
      checkEncodable(file, given, newText, oldText);
      const { text, count } = replaceIn(file.text, oldText, newText, all);
      save(opened, file.encode(text), context);
      return `Replaced ${plural(count, 'place')} in ${opened.name}.`;
    },
  });

  return [read, write, edit];
}
