import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../core/errors.ts';
import { RECEIPT_PATH } from '../core/plan.ts';
import type { WrittenSettings } from '../core/settings.ts';
import { readReceipt, type Receipt } from '../judge/receipt.ts';
import { Services } from '../judge/services.ts';
import { Site } from '../judge/site.ts';
import { verify, type Verification } from '../judge/verify.ts';
import { remove } from '../system/files.ts';
import { readyToCommit, type Repo } from '../system/git.ts';
import { resolveCommit } from '../system/objects.ts';
import { startWatchdog } from '../system/watchdog.ts';
import { pawlHome } from './paths.ts';
import { checkPaths, chooseSandbox } from './requirements.ts';
import { readRunIfSound } from './salvage.ts';
import { readSettings } from './settings-file.ts';
import { listRuns } from './store.ts';

export interface VerifyRequest {
  branch: string | null;
  flags: WrittenSettings;
  signal: AbortSignal;
  warn: (message: string) => void;
}

export interface Verified extends Verification {
  name: string;
  commit: string;
  receipt: Receipt;
}

async function findReceipt(repo: Repo, branch: string | null): Promise<Pick<Verified, 'name' | 'commit' | 'receipt'>> {
  const latest = listRuns(repo)
    .slice(0, 1)
    .flatMap((run) => readRunIfSound(repo, run)?.branch ?? []);
  // A fresh clone knows a branch only as its remote's.
  const names = branch === null ? [...latest, 'HEAD'] : [branch, `origin/${branch}`];
  let exists = false;
  for (const name of names) {
    const commit = await resolveCommit(repo, name);
    const receipt = commit === null ? null : await readReceipt(repo, commit);
    if (commit !== null && receipt) return { name, commit, receipt };
    exists ||= commit !== null;
  }
  if (!exists && branch !== null) throw new Refusal(`There is no branch ${branch}.`, 'Check its name, or fetch it.');
  throw new Refusal(
    `${branch ?? 'HEAD'} has no ${RECEIPT_PATH}, so Pawl has landed nothing on it.`,
    'Name the branch of a run: pawl verify BRANCH',
  );
}

/** Needs no journal, agent or lock: it works in a checkout of its own, which it removes. */
export async function verifyBranch(found: Repo, { branch, flags, signal, warn }: VerifyRequest): Promise<Verified> {
  const repo = await readyToCommit(found);
  const local = readSettings(repo.root, flags);
  const subject = await findReceipt(repo, branch);
  const commands = [subject.receipt.settings, subject.receipt.tasks.map(({ evidence }) => evidence?.check)];
  const [, variable] = /\[masked (\w+)/.exec(JSON.stringify(commands)) ?? [];
  if (variable !== undefined) {
    throw new Refusal(
      `A command in the receipt holds the value of ${variable}, which is masked.`,
      'Set that variable as it was in the run.',
    );
  }
  // The receipt is the branch's own word, so it does not get to choose which of this machine's files are brought in.
  const settings = { ...local, ...subject.receipt.settings, copy: local.copy, holdout: null };
  checkPaths(repo, { ...settings, copy: [] });
  const sandbox = await chooseSandbox(settings, warn);
  const watchdog = startWatchdog();
  const services = new Services(repo.root, watchdog);
  const home = mkdtempSync(join(pawlHome(), 'verify-'));
  try {
    const userCommands = local.gate;
    const site = new Site({ repo, settings, sandbox, signal, home, userCommands }, 'judge', () => services);
    return { ...subject, ...(await verify(site, subject.commit, subject.receipt)) };
  } finally {
    await services.stop().finally(() => watchdog.dismiss());
    remove(home);
  }
}
