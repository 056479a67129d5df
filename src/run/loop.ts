import { next } from '../core/next.ts';
import type { Ending } from '../core/outcome.ts';
import { needsWorkspace, type Flight, type Step } from '../core/steps.ts';
import type { Driver } from './driver.ts';
import { Flights } from './flights.ts';
import { waitForAnswer, waitForReset } from './wait.ts';

/** Work is decided under the plan that it was done under: the user's edits wait until after these steps. */
const DECIDING = new Set<Step['kind']>(['grade', 'screen', 'judge', 'shelve', 'park', 'idle']);
/** These in turn wait for an edit, or a busy run would never get round to it. */
const OPENING = new Set<Step['kind']>(['implement', 'examine', 'reflect']);

/**
 * The outer loop: pick -> brief -> attempt -> snapshot -> judge -> land or shelve -> learn.
 *
 * `next` decides from the state alone, each step ends by recording an event, and the state is a fold over those events.
 * So a run that is killed between any two lines goes on from the same place. With `parallel` at 1, one step is in
 * flight at a time.
 */
export async function loop(driver: Driver): Promise<Ending> {
  const flights = new Flights(driver);
  const pick = (): Step => next(driver.recorder.state, Date.now(), flights.steps);
  try {
    for (;;) {
      if (flights.steps.every(needsWorkspace) && !DECIDING.has(pick().kind)) await driver.catchUp(flights.steps);
      flights.throwIfFailed();
      const step = pick();
      if (step.kind === 'end') return step.ending;
      driver.signal.throwIfAborted();
      if (step.kind === 'idle') await flights.change(step.until);
      else if (OPENING.has(step.kind) && flights.steps.length > 0 && driver.isEdited()) await flights.change(null);
      else flights.start(step, take(driver, step));
    }
  } finally {
    await flights.ground();
  }
}

async function take(driver: Driver, step: Flight): Promise<unknown> {
  const { recorder } = driver;
  switch (step.kind) {
    case 'shelve':
      return recorder.record({ type: 'shelved', task: step.task.task.id });
    case 'park':
      return recorder.record({ type: 'parked', task: step.task.task.id, parking: step.parking });
    case 'add-gate-task':
      return recorder.record({ type: 'gate-task-added' });
    case 'ask':
      return waitForAnswer(driver, step.asking);
    case 'wait':
      return waitForReset(driver, step.until);
    default:
      return driver.work(step);
  }
}
