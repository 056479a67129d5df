import { fieldsOf, type Fields } from './fields.ts';
import type { TextFile } from './text-file.ts';
import { parseYaml } from './yaml-document.ts';

/** Reads `.ralphy/config.yaml`. */
export function readRalphyConfig(file: TextFile): { rules: string[]; commands: string[]; neverTouch: string[] } {
  const document = parseYaml(file);
  const fields = fieldsOf(document, document.root);
  const inner = (key: string): Fields =>
    fieldsOf(document, fields.property(key)?.value ?? { type: 'null', offset: 0, length: 0 });
  return {
    rules: fields.list('rules'),
    commands: inner('commands').list('lint', 'build', 'test'),
    neverTouch: inner('boundaries').list('never_touch'),
  };
}
