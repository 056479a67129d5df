import type { Candidate } from '../core/candidate.ts';
import { fields, tryGit, type Repo } from '../system/git.ts';
import { knownSecrets } from '../system/secrets.ts';

/** They go on a command line. */
const MOST_PATHS = 400;

/** Of these files, those into which work has put a key-like variable's value. To mask it there would change the work. */
export async function leaksIn(repo: Repo, { base, commit }: Candidate, paths: string[]): Promise<string[]> {
  const secrets = knownSecrets().filter((secret) => !secret.includes('\n'));
  const holding = async (revision: string, among: string[]): Promise<string[]> => {
    if (secrets.length === 0 || among.length === 0) return [];
    const args = ['--literal-pathspecs', 'grep', '--no-color', '-lzF', '-f', '-', revision, '--', ...among];
    const { stdout } = await tryGit(repo, args, { input: secrets.join('\n') });
    return fields(stdout.toString()).map((name) => name.slice(revision.length + 1));
  };
  const now = await holding(commit, paths.slice(0, MOST_PATHS));
  const before = await holding(base, now);
  return now.filter((path) => !before.includes(path));
}
