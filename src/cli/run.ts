import { addClusterFlags } from './cluster-flags.ts';
import { addChoiceFlags, addLoopFlags, drive } from './drive.ts';
import type { Subcommand } from './subcommand.ts';

export const run: Subcommand = {
  addFlags: (command) => addClusterFlags(addLoopFlags(addChoiceFlags(command))),
  run: (command) => drive(command, { kind: 'file', path: command.args[0] ?? null }),
};
