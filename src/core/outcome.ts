export const EXIT_CODES = {
  done: 0,
  error: 1,
  refused: 2,
  budget: 3,
  stuck: 4,
  unavailable: 5,
  interrupted: 130,
} as const;

export type Outcome = keyof typeof EXIT_CODES;

export type Cap = 'maxIterations' | 'maxUsd' | 'maxTokens' | 'maxTime' | 'maxQuota';

/** How a run ended, and why. */
export interface Ending {
  outcome: Outcome;
  reason: string;
  /** The setting to raise in order to go on. */
  cap?: Cap | 'maxWait';
  /** The cap was not reached: the agent does not report what it measures. */
  unmetered?: boolean;
  /** When the limit that was too long to wait for resets. */
  resetsAt?: number;
}
