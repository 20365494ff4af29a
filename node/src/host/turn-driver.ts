// Steps a turn-based match whenever it has something to do. It sets no timer while the match waits.

import { warn } from '../events/listeners.js';

const RETRY_MS = 100;

export class TurnDriver {
  #isOn = false;
  #isStepping = false;

  constructor(
    private readonly canStep: () => boolean,
    /** Resolves to whether the step went well. */
    private readonly step: () => Promise<boolean>,
  ) {}

  start(): void {
    this.#isOn = true;
    this.wake();
  }

  stop(): void {
    this.#isOn = false;
  }

  /** For after anything that may have given the match something to do. */
  wake(): void {
    if (!this.#isOn || this.#isStepping || !this.canStep()) return;
    this.#isStepping = true;
    // The event loop turns before each step, so that a match of bots holds up nothing else.
    setImmediate(() => void this.#run());
  }

  async #run(): Promise<void> {
    try {
      const hasFailed = this.#isOn && !(await this.step());
      if (hasFailed) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } catch (thrown) {
      this.stop();
      warn(thrown);
    }
    this.#isStepping = false;
    this.wake();
  }
}
