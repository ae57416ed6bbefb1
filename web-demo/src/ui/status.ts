import { proxy } from 'comlink';

import { getErrorMessage } from '../errors';
import type { Progress } from '../worker/timing';
import { byId, h } from './dom';

export type Task = (progress: Progress) => Promise<unknown>;

/** Runs a view's tasks one at a time, and shows their progress and their errors in place. */
export class Status {
  readonly #bar = h('progress', { hidden: true, ariaLabel: 'Working' });
  readonly #error = h('p', { className: 'error', role: 'alert', hidden: true });
  readonly #progress = proxy((fraction: number) => void (this.#bar.value = fraction));
  #queue = Promise.resolve(true);
  #latest?: Task;

  constructor(id: string) {
    byId(id).append(this.#bar, this.#error);
  }

  /** Resolves to whether the task succeeded. A quiet one shows no progress. */
  run(task: Task, { quiet = false } = {}): Promise<boolean> {
    return (this.#queue = this.#queue.then(() => this.#attempt(task, quiet)));
  }

  /** Like `run`, but skips the task if a later call supersedes it before it starts. */
  runLatest(task: Task): Promise<boolean> {
    this.#latest = task;
    return this.run(async (progress) => (this.#latest === task ? task(progress) : undefined));
  }

  fail(error: unknown): void {
    this.#error.textContent = getErrorMessage(error);
    this.#error.hidden = false;
    this.#error.scrollIntoView({ block: 'nearest' });
  }

  async #attempt(task: Task, quiet: boolean): Promise<boolean> {
    this.#error.hidden = true;
    this.#bar.value = 0.1;
    this.#bar.hidden = quiet;
    try {
      await task(this.#progress);
      return true;
    } catch (error) {
      this.fail(error);
      return false;
    } finally {
      this.#bar.hidden = true;
    }
  }
}
