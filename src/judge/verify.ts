import type { Evidence } from '../core/candidate.ts';
import { ranClean } from '../core/results.ts';
import { unique } from '../core/text.ts';
import type { Demand, Problem } from '../core/verdict.ts';
import { resolveCommit } from '../system/objects.ts';
import { commitTree, editTree, listFiles, type Edits } from '../system/trees.ts';
import { assess } from './assess.ts';
import { measure } from './measure.ts';
import { protectedContents, protectionAt } from './protection.ts';
import type { Receipt } from './receipt.ts';
import type { Site } from './site.ts';

export interface Verification {
  /** Protected files that differ from what the receipt records. */
  altered: string[];
  problems: Problem[];
  flaky: string[];
  /** Tasks whose check could not be run on the commit where it was red, because this clone lacks that commit. */
  withoutHistory: string[];
}

/** Runs a branch's proof again from its receipt alone. */
export async function verify(site: Site, commit: string, receipt: Receipt): Promise<Verification> {
  const { repo } = site.around;
  const contents = await protectedContents(repo, await protectionAt(repo, commit, receipt.rules));
  const paths = unique([...Object.keys(receipt.protected), ...Object.keys(contents)]);
  const altered = paths.filter((path) => contents[path] !== receipt.protected[path]).toSorted();

  const { gate } = receipt.settings;
  const excuses = { flaky: new Set(receipt.flaky), retired: retiredIn(receipt) };
  const { problems, flaky } = await assess(site, {
    commit,
    demands: demandsOf(receipt),
    gate,
    origins: null,
    excuses,
    thorough: true,
  });

  const withoutHistory: string[] = [];
  for (const { id, evidence } of receipt.tasks) {
    if (!evidence?.check || evidence.redOn === null) continue;
    if ((await resolveCommit(repo, evidence.redOn)) === null) withoutHistory.push(id);
    else if (await passesWithoutWork(site, commit, evidence, evidence.redOn)) {
      problems.push({
        kind: 'unproven',
        message: `\`${evidence.check}\` also passes on ${evidence.redOn.slice(0, 7)}, before the work on ${id}`,
      });
    }
  }
  return { altered, problems, flaky, withoutHistory };
}

function retiredIn(receipt: Receipt): Set<string> {
  return new Set(receipt.tasks.flatMap(({ evidence }) => evidence?.amendments.flatMap(({ retires }) => retires) ?? []));
}

function demandsOf(receipt: Receipt): Demand[] {
  const evidence = receipt.tasks.flatMap((task) => task.evidence ?? []);
  const commands = unique([...receipt.settings.gate, ...evidence.flatMap(({ check }) => check ?? [])]);
  return commands.map((command) => {
    const proofs = evidence.filter(({ check }) => check === command);
    const passed = unique(proofs.flatMap(({ tests }) => tests));
    const before = { green: false, perTest: passed.length > 0, passed, failed: [], broken: [] };
    return { command, before, mustPass: true, proves: proofs.some(({ redOn }) => redOn !== null) };
  });
}

async function passesWithoutWork(
  site: Site,
  commit: string,
  { check, examFiles }: Evidence,
  redOn: string,
): Promise<boolean> {
  const { repo } = site.around;
  // An exam inside a source file cannot be lifted out from the work around it.
  if (check === null || examFiles.some((path) => /(^|\/)src\/.*\.rs$/.test(path))) return false;
  const files = [...(await listFiles(repo, commit))];
  const exam: Edits = new Map(files.filter(([path]) => examFiles.includes(path)));
  const before = exam.size === 0 ? redOn : await commitTree(repo, await editTree(repo, redOn, exam), redOn, 'Exam');
  const [result] = (await measure(site, before, [check])).results.get(check) ?? [];
  return result !== undefined && ranClean(result);
}
