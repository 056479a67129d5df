import { mixedIn, standingOf, testsWith, type CommandResult, type Standing } from '../core/results.ts';
import { isGreen, problemWith, type Demand, type Excuses, type Problem } from '../core/verdict.ts';
import type { Repo } from '../system/git.ts';
import { treeOf } from '../system/trees.ts';
import { measure, type Measurement } from './measure.ts';
import type { Site } from './site.ts';

/** Further runs of a candidate to see whether a failure repeats, or to get past a failure known to be flaky. */
const RERUNS = 2;
const RERUNS_IF_FLAKY = 4;
/** Runs of the tip in search of the same mixed results. */
const TIP_RUNS = 5;

export interface Trial {
  commit: string;
  /** The commit on which the proof is run for the second time, if not the same. */
  bare?: string;
  demands: Demand[];
  /** The commands that run first, since a check may need what they build. */
  gate: string[];
  /** Where the standings come from: the tip, and for the task's own check the tip with its exam. Null if unknown. */
  origins: { tip: string; proof: string } | null;
  excuses: Excuses;
  /** Look into a regression even if the candidate fails in any case. */
  thorough: boolean;
}

export interface Assessment {
  problems: Problem[];
  standings: Map<string, Standing>;
  outputs: Map<string, string>;
  /** Newly found. */
  flaky: string[];
}

type Runs = Map<string, CommandResult[]>;

/** The first run of a trial with this key, if it has been made ahead. */
export type Foreseen = (key: string) => Promise<Measurement | null>;

function firstRunOf({
  commit,
  bare = commit,
  demands,
}: Trial): [commit: string, commands: string[], twice: { command: string; commit: string } | null] {
  const proof = demands.find((demand) => demand.proves)?.command;
  return [commit, demands.map(({ command }) => command), proof === undefined ? null : { command: proof, commit: bare }];
}

export const firstRun = (site: Site, trial: Trial): Promise<Measurement> => measure(site, ...firstRunOf(trial));

/** The same for two trials whose first runs have the same files and the same proof. */
export async function keyOf(repo: Repo, trial: Trial): Promise<string> {
  const [commit, , twice] = firstRunOf(trial);
  return JSON.stringify([await treeOf(repo, commit), twice && [twice.command, await treeOf(repo, twice.commit)]]);
}

/** A run that was made ahead may hold more commands: it could not know which checks the gate would come to cover. */
async function firstRunOrForeseen(site: Site, trial: Trial, foreseen?: Foreseen): Promise<Measurement> {
  const ahead = await foreseen?.(await keyOf(site.around.repo, trial));
  const isEnough = ahead && trial.demands.every(({ command }) => ahead.results.has(command));
  return isEnough ? ahead : firstRun(site, trial);
}

/** Holds a commit against the demands, and tells a flaky failure from a real one. */
export async function assess(site: Site, trial: Trial, foreseen?: Foreseen): Promise<Assessment> {
  const { demands } = trial;
  const first = await firstRunOrForeseen(site, trial, foreseen);
  if (first.problem) return { problems: [first.problem], standings: new Map(), outputs: new Map(), flaky: [] };

  const runs = first.results;
  const flaky = new Set(trial.excuses.flaky);
  const excuses = { ...trial.excuses, flaky };
  const troubled = demands.filter((demand) => conclude(demand, runs, excuses).problem);
  const suspects = troubled.filter((demand) => mayBeChance(demand, runs, excuses));
  if (suspects.length > 0 && (trial.thorough || suspects.length === troubled.length)) {
    await rerun(site, trial, suspects, runs, excuses);
    for (const id of await flakyOnTip(site, trial, suspects, runs)) flaky.add(id);
  }

  const conclusions = demands.map((demand) => ({ demand, ...conclude(demand, runs, excuses) }));
  return {
    problems: ranked(conclusions),
    standings: new Map(
      conclusions.flatMap(({ demand, result }) =>
        result ? [[demand.command, standingOf(result, isGreen(demand, result, excuses))]] : [],
      ),
    ),
    outputs: new Map(conclusions.map(({ demand, result }) => [demand.command, result?.output ?? ''])),
    flaky: [...flaky].filter((id) => !trial.excuses.flaky.has(id)),
  };
}

/** The task's own check comes first, and the gate is not blamed again for the same tests. */
function ranked(conclusions: { demand: Demand; problem: Problem | null }[]): Problem[] {
  const own = conclusions.find(({ demand }) => demand.proves)?.problem;
  const repeats = ({ tests = [] }: Problem): boolean =>
    own?.kind === 'failing' && tests.length > 0 && tests.every((id) => own.tests?.includes(id));
  const others = conclusions.flatMap(({ problem }) => (problem && problem !== own && !repeats(problem) ? problem : []));
  const graver = others.filter(({ kind }) => kind !== 'failing');
  const lesser = others.filter(({ kind }) => kind === 'failing');
  return [...graver, ...(own ? [own] : []), ...lesser];
}

function failsByChance(result: CommandResult, flaky: ReadonlySet<string>): boolean {
  const failed = testsWith(result, 'failed');
  return flaky.has(result.command) || (failed.length > 0 && failed.every((id) => flaky.has(id)));
}

/** Any run that fails counts, unless only flaky tests failed in it. Then some other run must really have passed. */
function conclude(demand: Demand, runs: Runs, excuses: Excuses): { result?: CommandResult; problem: Problem | null } {
  const all = (runs.get(demand.command) ?? []).map((result) => ({
    result,
    problem: problemWith(demand, result, excuses),
  }));
  const passing = all.filter(({ problem }) => !problem);
  const real = all.find(
    ({ result, problem }) => problem && (problem.kind === 'unproven' || !failsByChance(result, excuses.flaky)),
  );
  if (!real?.problem) return passing[0] ?? all[0] ?? { problem: null };
  const hint = demand.proves ? " (one is made without Pawl's own files)" : '';
  const caveat = passing.length > 0 ? `, though not in every run${hint}` : '';
  return { result: real.result, problem: { ...real.problem, message: real.problem.message + caveat } };
}

function mayBeChance(demand: Demand, runs: Runs, excuses: Excuses): boolean {
  const { result, problem } = conclude(demand, runs, excuses);
  if (!result || !problem || result.timedOut) return false;
  const passedOnce = demand.proves && runs.get(demand.command)?.[0]?.exit === 0;
  return problem.kind === 'regression' || passedOnce || failsByChance(result, excuses.flaky);
}

const withGate = (trial: Trial, demands: Demand[]): string[] => [
  ...trial.gate,
  ...demands.map(({ command }) => command),
];

async function rerun(site: Site, trial: Trial, suspects: Demand[], runs: Runs, excuses: Excuses): Promise<void> {
  const wantsMore = (demand: Demand, round: number): boolean => {
    const results = runs.get(demand.command) ?? [];
    if (results.some((result) => !problemWith(demand, result, excuses))) return false;
    return round < (results.some((result) => failsByChance(result, excuses.flaky)) ? RERUNS_IF_FLAKY : RERUNS);
  };
  for (let round = 0; ; round++) {
    const again = suspects.filter((demand) => wantsMore(demand, round));
    if (again.length === 0) return;
    const { results, problem } = await measure(site, trial.commit, withGate(trial, again));
    if (problem) return;
    for (const { command } of again) runs.get(command)?.push(...(results.get(command) ?? []));
  }
}

/** Mixed results on the candidate alone are the candidate's fault. Only those that the tip shares are flaky. */
async function flakyOnTip(site: Site, trial: Trial, suspects: Demand[], runs: Runs): Promise<string[]> {
  const flaky: string[] = [];
  for (const demand of suspects) {
    const { command, before } = demand;
    const mixed = mixedIn(
      (runs.get(command) ?? []).map((result) => standingOf(result)),
      command,
    ).filter((id) => !trial.excuses.flaky.has(id));
    if (!trial.origins) flaky.push(...mixed);
    if (mixed.length === 0 || !before || !trial.origins) continue;
    const standings = [before];
    const explained = (): boolean => mixedIn(standings, command).length >= mixed.length;
    while (standings.length <= TIP_RUNS && !explained()) {
      const { results } = await measure(
        site,
        demand.proves ? trial.origins.proof : trial.origins.tip,
        withGate(trial, [demand]),
      );
      const [result] = results.get(command) ?? [];
      if (!result) break;
      standings.push(standingOf(result));
    }
    flaky.push(...mixedIn(standings, command));
  }
  return flaky;
}
