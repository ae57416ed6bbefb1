// A ring of jobs in shared memory. The calling thread posts them, and any thread may claim one.
// So a sleeping or descheduled worker delays nothing: the caller does that job itself.

/** The export that runs an `isobit_task`, on the given stack unless that is 0. */
export type RunTask = (stack: number, task: number, argument: number, index: number) => void;

/** A power of two, so that job numbers may wrap around. */
const SLOTS = 256;

// Words of the shared array. Those that different threads write are a cache line apart.
const LINE = 16;
const POSTED = 0;
const CLAIMED = LINE;
const SLEEPERS = 2 * LINE;
const CLOSED = 3 * LINE;
const FIRST_SLOT = 4 * LINE;
export const QUEUE_BYTES = (FIRST_SLOT + SLOTS * LINE) * 4;

// Words of a slot, and the values of its state.
const STATE = 0;
const TASK = 1;
const ARGUMENT = 2;
const INDEX = 3;
const PENDING = 0;
const AWAITED = 1;
const DONE = 2;
const FAILED = 3;

/** Some hundreds of microseconds: longer than the pause between two layers of a model. */
const SPINS = 15_000;

const getSlot = (job: number): number => FIRST_SLOT + (job & (SLOTS - 1)) * LINE;

/** Returns the job's number. At most SLOTS jobs may be unfinished. */
export function post(queue: Int32Array, task: number, argument: number, index: number): number {
  const job = Atomics.load(queue, POSTED);
  const slot = getSlot(job);
  queue[slot + STATE] = PENDING;
  queue[slot + TASK] = task;
  queue[slot + ARGUMENT] = argument;
  queue[slot + INDEX] = index;
  Atomics.store(queue, POSTED, job + 1);
  if (Atomics.load(queue, SLEEPERS)) Atomics.notify(queue, POSTED, 1);
  return job;
}

/** Runs the oldest job that nobody has claimed, and says whether there was one. */
function runOne(queue: Int32Array, run: RunTask, stack: number): boolean {
  let job;
  do {
    job = Atomics.load(queue, CLAIMED);
    if (job === Atomics.load(queue, POSTED)) return false;
  } while (Atomics.compareExchange(queue, CLAIMED, job, job + 1) !== job);

  const slot = getSlot(job);
  const word = (offset: number): number => queue[slot + offset] ?? 0;
  let outcome = DONE;
  try {
    run(stack, word(TASK), word(ARGUMENT), word(INDEX));
  } catch {
    outcome = FAILED;
  }
  if (Atomics.exchange(queue, slot + STATE, outcome) === AWAITED)
    Atomics.notify(queue, slot + STATE);
  return true;
}

/** A worker's main loop: spins for a while after each job, then sleeps until the next. */
export function runWorkerLoop(queue: Int32Array, run: RunTask, stack: number): void {
  while (!Atomics.load(queue, CLOSED)) {
    for (let spins = 0; spins < SPINS; spins++) if (runOne(queue, run, stack)) spins = 0;
    Atomics.add(queue, SLEEPERS, 1);
    if (!Atomics.load(queue, CLOSED)) Atomics.wait(queue, POSTED, Atomics.load(queue, CLAIMED));
    Atomics.sub(queue, SLEEPERS, 1);
  }
}

/** Ends every `runWorkerLoop`. Without this, Chromium takes seconds to stop a blocked worker. */
export function close(queue: Int32Array): void {
  Atomics.store(queue, CLOSED, 1);
  Atomics.notify(queue, POSTED);
}

/** Runs queued jobs until `job` has finished, and returns whether it succeeded. */
export function finish(queue: Int32Array, job: number, run: RunTask, canSleep: boolean): boolean {
  const state = getSlot(job) + STATE;
  for (let spins = 0; Atomics.load(queue, state) < DONE; spins++) {
    if (runOne(queue, run, 0) || spins < SPINS || !canSleep) continue;
    Atomics.compareExchange(queue, state, PENDING, AWAITED);
    Atomics.wait(queue, state, AWAITED);
  }
  return queue[state] === DONE;
}
