// Steps a match in real time. A slow tick delays the game, and lost time is not caught up.

import { warn } from '../events/listeners.js';

export class Timer {
  #timeout: NodeJS.Timeout | undefined;

  constructor(
    private readonly periodMs: number,
    private readonly tick: () => Promise<unknown>,
  ) {}

  start(): void {
    if (this.#timeout === undefined) this.#schedule(performance.now() + this.periodMs);
  }

  stop(): void {
    clearTimeout(this.#timeout);
    this.#timeout = undefined;
  }

  #schedule(due: number): void {
    const run = async (): Promise<void> => {
      try {
        await this.tick();
        // The tick may have stopped the timer, and even started it again.
        if (this.#timeout === timeout)
          this.#schedule(Math.max(due + this.periodMs, performance.now()));
      } catch (thrown) {
        this.stop();
        warn(thrown);
      }
    };
    const timeout = setTimeout(() => void run(), Math.max(0, due - performance.now()));
    this.#timeout = timeout;
  }
}
