// The engine and the settings that all policies in the process share.

import { encode } from '../addon/encode.js';
import { rethrow, translated } from '../addon/errors.js';
import { native } from '../addon/native.js';

/** Names all that decides a policy's results and its fuel. Peers with equal ids stay in step. */
export const engineId: string = native.engineId();

/** Settings for the whole process. */
export interface Settings {
  /**
   * Threads for policy calls, 1 to 256; loads and practice each get half as many, and compiling hot
   * JS a quarter. Each of the four has one spare. The default is one per core.
   */
  workers?: number;
  /**
   * The most memory that all policies together may come to use. A load that does not fit is
   * `host_error`.
   * Without it, what they really use is capped at half of the machine's or the container's memory.
   */
  memoryCapBytes?: number;
  /**
   * With `false`, each memory access is checked in code instead. That is slower, and turns off
   * wasmtime's Spectre mitigations. It cannot change after the first load or warm-up.
   */
  signalHandlers?: boolean;
}

/** Replaces the settings, for work started later. */
export function configure(settings: Settings): void {
  translated(() => native.configure(encode(settings)));
}

/**
 * Loads the JS engine and starts the threads, which the first load would otherwise wait for. Once a
 * host with fuel has been made, it does all that `warmUpForFuel` does.
 */
export function warmUp(): Promise<void> {
  return native.warmUp().catch(rethrow);
}

/** As `warmUp`, for JS policies with fuel. Their engine is compiled here, which takes seconds. */
export function warmUpForFuel(): Promise<void> {
  return native.warmUpForFuel().catch(rethrow);
}
