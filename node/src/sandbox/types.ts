// What a policy in the sandbox takes and gives.

import type { PolicyCallOutcome, PolicyError } from '../generated/types.js';
import type { DetailRequest, PolicyRuntime } from '../manifest/types.js';

export type {
  PolicyCallOutcome,
  PolicyCallResult,
  PolicyError,
  PolicyErrorCode,
} from '../generated/types.js';

/**
 * A loaded policy. Its state lasts from call to call, and its calls run in the order they were
 * made.
 */
export interface PolicyInstance extends Disposable {
  readonly runtime: PolicyRuntime;
  /** The observation sections that the artifact asks for. */
  readonly detail: DetailRequest | undefined;
  /** Whether every further call fails. */
  readonly dead: boolean;
  /** Copies `observation` at once, and runs `think` off the event loop. It never rejects. */
  call(observation: unknown): Promise<PolicyCallOutcome>;
  /**
   * Runs `think` on this thread, after any calls that are queued. Each can block for `msPerCall`.
   */
  callSync(observation: unknown): PolicyCallOutcome;
  /**
   * Everything that the policy holds, for a rollback, after any calls that are queued. It throws
   * `invalid` once dead.
   */
  snapshot(): Uint8Array;
  /**
   * A snapshot together with the JS engine that it needs, about 2 MB more for a JS policy. Every
   * later release restores it, also under other limits on memory and logs.
   */
  save(): Uint8Array;
  /**
   * Goes back to a snapshot or a save, after any calls that are queued, which revives a dead
   * instance. One that is damaged, or from another artifact, throws `invalid` and changes nothing.
   * The first save with another release's JS engine blocks for seconds, to compile that.
   */
  restore(snapshot: Uint8Array): void;
  /** Frees the instance. Calls that have not started fail with `threw`. */
  dispose(): void;
}

export interface LoadOptions {
  /** Seeds `Math.random`: a whole number from 0. The default is 0. */
  seed?: number;
  /**
   * What `init` receives, at most 128 KiB as JSON. The default is `null`. It is `bad_output` if it
   * holds `undefined`, `NaN`, an infinity, a function, a symbol, a `Map` or a `Set`.
   */
  matchData?: unknown;
  /**
   * Counted work for one call, 1 to 10^10, in place of `msPerCall`. Loading gets ten times as much.
   */
  fuel?: number;
  /** Errors and logs name places by this map. The default is the script's inline one, if it has one. */
  sourceMap?: string | undefined;
}

export type LoadResult = { ok: true; instance: PolicyInstance } | { ok: false; error: PolicyError };
