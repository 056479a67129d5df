import { readFileSync } from 'node:fs';
import { packageFile } from './files.ts';

/** Fills the slots of a file in `prompts/`, in one pass, so that text which looks like a slot stays text. */
export function prompt(name: string, slots: Record<string, string> = {}): string {
  const template = readFileSync(packageFile(`prompts/${name}.md`), 'utf8');
  return template.replace(/\{\{(\w+)\}\}(\n\n)?/g, (_, slot: string, gap = '') =>
    slots[slot] ? `${slots[slot].trimEnd()}${gap}` : '',
  );
}
