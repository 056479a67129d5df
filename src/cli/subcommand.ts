import type { Command } from 'commander';

export interface Subcommand {
  addFlags?(command: Command): void;
  /** Returns the exit code. */
  run(command: Command): Promise<number>;
}

/** Parses a flag that repeats. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
