// The settings that a project keeps for another runner, in Pawl's terms.
import { join } from 'node:path';
import { entryAt } from '../system/files.ts';
import { readRalphyConfig } from '../tasks/ralphy-config.ts';
import { readTextFile, type TextFile } from '../tasks/text-file.ts';

export interface Inherited {
  gate?: string[];
  protect?: string[];
  agent?: string | undefined;
  model?: string | undefined;
  maxIterations?: number | undefined;
  attemptTimeout?: string | undefined;
}

/** The value of `key = value`, in a shell script or before the first table of a TOML file. */
function valueOf({ text }: TextFile, key: string): string | undefined {
  const [top = ''] = text.split(/^\[/m);
  return new RegExp(`^(?:export )?${key}\\s*=\\s*["']?([\\w./:-]+)`, 'm').exec(top)?.[1];
}

const RUNNERS: Record<string, (file: TextFile) => Inherited> = {
  '.ralphy/config.yaml'(file) {
    const { commands, neverTouch } = readRalphyConfig(file);
    return { gate: commands, protect: neverTouch };
  },
  '.ralph-tui/config.toml': (file) => ({
    agent: valueOf(file, 'agent') ?? valueOf(file, 'defaultAgent'),
    model: valueOf(file, 'model'),
    maxIterations: Number(valueOf(file, 'maxIterations')) || undefined,
  }),
  '.ralphrc'(file) {
    const minutes = Number(valueOf(file, 'CLAUDE_TIMEOUT_MINUTES'));
    return { agent: 'claude', attemptTimeout: minutes > 0 ? `${minutes}m` : undefined };
  },
};

export function findOtherRunners(root: string): { files: string[]; inherited: Inherited } {
  const present = Object.entries(RUNNERS).filter(([file]) => entryAt(join(root, file)));
  const given = present.flatMap(([file, read]) => Object.entries(read(readTextFile(join(root, file), file))));
  return {
    files: present.map(([file]) => file),
    inherited: Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  };
}
