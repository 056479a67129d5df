import { requireSdk } from '../cluster/sdk.ts';
import { isOnCluster } from '../run/runner.ts';
import { listRuns } from '../run/store.ts';
import type { Repo } from '../system/git.ts';
import { print } from './terminal.ts';

/** If the latest run is on a cluster, brings its copy up to date, and keeps it so. */
export async function lookInOnCluster(repo: Repo): Promise<void> {
  const [run] = listRuns(repo);
  if (run === undefined || !isOnCluster(repo, run)) return;
  requireSdk();
  const { lookIn } = await import('../cluster/client/look-in.ts');
  await lookIn(repo, run, (message) => print([`warning: ${message}`], process.stderr));
}
