// A set of listeners, none of which can disturb the others or the match.

import { describe } from '../addon/encode.js';
import type { Trace } from './trace.js';

export function warn(thrown: unknown): void {
  process.emitWarning(thrown instanceof Error ? thrown : describe(thrown), 'PlayerThreeWarning');
}

/** Shows a trace as a process warning, so that a game's bug is seen even if nobody listens. */
export function warnOfFault(trace: Trace): void {
  if (
    trace.kind === 'store_failed' ||
    trace.kind === 'warning' ||
    ('first' in trace && trace.first)
  )
    warn(trace.message);
}

export class Listeners<Arguments extends unknown[]> {
  readonly #listeners = new Set<(...args: Arguments) => void>();

  get isEmpty(): boolean {
    return this.#listeners.size === 0;
  }

  /** Returns a function that removes `listener`. */
  add(listener: (...args: Arguments) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  emit(...args: Arguments): void {
    // A copy, because a listener may add another.
    for (const listener of Array.from(this.#listeners)) {
      try {
        listener(...args);
      } catch (thrown) {
        warn(thrown);
      }
    }
  }
}
