import type { Admission, Applicant } from '../core/admission.ts';
import type { RunEvent } from '../core/events.ts';
import type { RunState } from '../core/state.ts';
import type { Surroundings } from '../judge/site.ts';
import type { Repo } from '../system/git.ts';
import type { Inputs } from './inputs.ts';
import type { Lookahead } from './lookahead.ts';
import type { Recorder } from './recorder.ts';
import type { Sites } from './sites.ts';

/** A live run: its state, and the resources that its steps use. */
export interface Run {
  readonly repo: Repo;
  readonly state: RunState;
  readonly recorder: Recorder;
  readonly around: Surroundings;
  readonly sites: Sites;
  readonly lookahead: Lookahead;
  inputs: Inputs;
  record(event: RunEvent): void;
  warn(message: string): void;
  admit(applicant: Applicant): Promise<Admission | null> | Admission | null;
}

/** Why a run's signal was aborted, if not by the user. */
export const TIME_UP = 'time-up';

/** All that a landing is made from. */
export type Basis = Pick<Run, 'repo' | 'state' | 'inputs'>;
