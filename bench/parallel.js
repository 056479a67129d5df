import { scene, SOLVE, storiesOf, withTests } from './scene.js';

async function run({ tasks, parallel, agent, gate = 'true', perTest = false }) {
  const project = scene(perTest ? withTests(tasks) : { stories: storiesOf(tasks) });
  const flags = [
    '--parallel',
    String(parallel),
    '--max-iterations',
    String(tasks),
    ...(perTest ? [] : ['--gate', gate]),
  ];
  const { milliseconds, megabytes } = await project.pawl('run', '--agent-cmd', `${agent}; ${SOLVE}`, ...flags);
  return { seconds: milliseconds / 1000, megabytes, landed: Number(project.sh('git rev-list --count HEAD..pawl/prd')) };
}

async function* speedUp(what, options, atLeast) {
  const [one, four] = [await run({ ...options, parallel: 1 }), await run({ ...options, parallel: 4 })];
  yield { what: `${what}: one at a time`, value: one.seconds, unit: 's' };
  yield { what: `${what}: --parallel 4`, value: one.seconds / four.seconds, unit: 'times sooner', atLeast };
}

export async function* figures() {
  yield* speedUp('16 tasks, an agent that waits 5 s', { tasks: 16, agent: 'sleep 5' }, 3.5);
  yield* speedUp('12 tasks, a gate that waits 3 s', { tasks: 12, agent: 'true', gate: 'sleep 3' });
  const { landed, megabytes, seconds } = await run({ tasks: 200, parallel: 32, agent: 'sleep 5', perTest: true });
  yield { what: '200 tasks with --parallel 32: landed', value: landed, unit: 'tasks', atLeast: 200 };
  yield { what: "200 tasks with --parallel 32: Pawl's peak memory", value: megabytes, unit: 'MB', atMost: 300 };
  yield { what: '200 tasks with --parallel 32: time', value: seconds, unit: 's' };
}
