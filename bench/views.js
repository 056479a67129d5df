// The views of a run of 1,000 attempts. Its journal is that of a real run of one task, repeated for 500.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { launchBrowser } from '../test/support/browser.js';
import { medianOf, scene, SOLVE, storiesOf } from './scene.js';

const TASKS = 500;
const REQUESTS = 20;

async function longRun() {
  const project = scene();
  const agent = `echo '{"type":"usage","inputTokens":900,"costUsd":0.001}'; [ $PAWL_ITERATION = 1 ] || ${SOLVE}`;
  await project.pawl('run', '--agent-cmd', agent, '--gate', 'seq 200');
  const [started, baseline, ...rest] = project.entries();
  const last = rest.pop();
  const ids = storiesOf(TASKS).map(({ id }) => id);
  const renamed = (value, id) => JSON.parse(JSON.stringify(value).replaceAll('T0', id));
  started.plan.tasks = ids.map((id) => renamed(started.plan.tasks[0], id));
  baseline.surveys = ids.map((id) => renamed(baseline.surveys[0], id));
  baseline.standings.push(...ids.slice(1).map((id) => renamed(baseline.standings[1], id)));
  const work = rest
    .filter(({ type }) => type !== 'preflight')
    .flatMap((entry) => Array(entry.type === 'spent' ? REQUESTS : 1).fill(entry));
  const repeats = ids.flatMap((id, index) =>
    renamed(work, id).map((entry) => ({
      ...entry,
      elapsed: entry.elapsed + index * last.elapsed,
      ...(entry.attempt && { attempt: entry.attempt + 2 * index }),
    })),
  );
  const entries = [started, baseline, ...repeats, { ...last, elapsed: TASKS * last.elapsed }];
  writeFileSync(project.journal(), entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  return project;
}

export async function* figures() {
  const { pawl, start } = await longRun();
  yield {
    what: 'pawl status on 1,000 attempts',
    value: await medianOf(9, async () => (await pawl('status')).milliseconds),
    unit: 'ms',
    atMost: 300,
  };

  const browser = await launchBrowser();
  // A new server each time, so that it has yet to read the journal.
  const value = await medianOf(5, async () => {
    const [server, page] = [start('ui'), await browser.newPage()];
    const [url] = await once(server.stdout, 'data');
    const started = performance.now();
    await page.goto(String(url).trim());
    await page.waitForSelector('body:has(canvas) .strip a:nth-child(1000)', { state: 'attached' });
    const milliseconds = performance.now() - started;
    server.kill();
    await page.close();
    return milliseconds;
  });
  await browser.close();
  yield { what: 'the page on 1,000 attempts, until it is drawn', value, unit: 'ms', atMost: 1000 };
}
