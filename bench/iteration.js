// Pawl's own time for an iteration, with an agent, a gate and checks that take next to none.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, scene, SOLVE, storiesOf, withTests } from './scene.js';

/** The time from each landing to the next. */
async function iterations(project, count, ...flags) {
  await project.pawl('run', '--max-iterations', String(count), '--agent-cmd', SOLVE, ...flags);
  const times = project.entries().flatMap(({ type, elapsed }) => (type === 'landed' ? elapsed : []));
  return times.slice(1).map((time, index) => time - times[index]);
}

/** What any runner must do: commit the work, check it out elsewhere, and clean that checkout. */
function bareGit({ root, sh }) {
  sh(`git worktree add -q --detach '${root}-bare' && sleep 1 && git status && git -C '${root}-bare' status`);
  return median(
    Array.from({ length: 7 }, (_, round) => {
      writeFileSync(join(root, `work-${round}`), 'x');
      const started = performance.now();
      sh(
        `git add -A && git commit -qm work && id=$(git rev-parse HEAD) && cd '${root}-bare' && git checkout -qf $id && git clean -ffdxq`,
      );
      return performance.now() - started;
    }),
  );
}

export async function* figures() {
  for (const count of [5000, 50_000]) {
    const files = Object.fromEntries(
      Array.from({ length: count }, (_, index) => [
        `src/part-${index % (count / 25)}/file-${index}.js`,
        `export default ${index};\n`,
      ]),
    );
    const tested = withTests(8);
    const [project, plain] = [
      scene({ ...tested, files: { ...files, ...tested.files } }),
      scene({ stories: storiesOf(8), files }),
    ];
    const own = median(await iterations(project, 8));
    const byExitCodes = median(await iterations(plain, 8, '--gate', 'true'));
    const bare = bareGit(project);
    yield { what: `an iteration at ${count.toLocaleString('en')} files`, value: own, unit: 'ms' };
    yield { what: '  against bare git', value: own / bare, unit: 'times', atMost: 2 };
    yield { what: '  the same with no per-test results', value: byExitCodes / bare, unit: 'times' };
  }

  const times = await iterations(scene(withTests(205)), 205);
  yield {
    what: 'iteration 200 against iteration 10',
    value: median(times.slice(194, 203)) / median(times.slice(4, 13)),
    unit: 'times',
    atMost: 1.2,
  };
}
