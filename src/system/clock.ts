const TICK = 100;
/** A longer gap between two ticks means that the machine slept, or that Pawl was suspended. */
const LONGEST_GAP = 2000;

let awake = 0;
let lastReading = performance.now();
setInterval(awakeTime, TICK).unref();

/** Milliseconds for which this process has been awake. Every cap and timeout is measured on this clock. */
export function awakeTime(): number {
  const now = performance.now();
  const gap = now - lastReading;
  awake += gap > LONGEST_GAP ? TICK : gap;
  lastReading = now;
  return awake;
}

export interface Timer {
  restart(): void;
  cancel(): void;
}

export function afterAwake(milliseconds: number, action: () => void): Timer {
  let due = awakeTime() + milliseconds;
  let timeout: NodeJS.Timeout;
  const look = (): void => {
    const left = due - awakeTime();
    if (left <= 0) action();
    else timeout = setTimeout(look, Math.min(left, 60_000));
  };
  timeout = setTimeout(look, 0);
  return { restart: () => void (due = awakeTime() + milliseconds), cancel: () => clearTimeout(timeout) };
}

/** Does `work` again and again. A timer has nobody to throw to, so its first failure is thrown by the function that stops it. */
export function every(period: number, work: () => void): () => void {
  const failed = new AbortController();
  const timer = setInterval(() => {
    try {
      work();
    } catch (error) {
      failed.abort(error);
    }
  }, period);
  return () => {
    clearInterval(timer);
    failed.signal.throwIfAborted();
  };
}
