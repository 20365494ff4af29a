// `playerthree/policy`: the sandbox on its own, with no manifest or match.

import { types } from 'node:util';
import { encode, encodeLossless, encodeOwn, snapshotBytes } from './encode.js';
import { PlayerThreeError, rethrow, translated } from './errors.js';
import type { DetailRequest, PolicyLimits, PolicyRuntime } from './manifest-types.js';
import { native, type NativeInstance } from './native.js';

export type { PolicyLimits, PolicyRuntime };

export type PolicyErrorCode =
  | 'runtime_not_allowed'
  | 'too_large'
  | 'compile'
  | 'bad_module'
  | 'imports_not_allowed'
  | 'missing_export'
  | 'memory_limit'
  | 'timeout'
  | 'threw'
  | 'bad_output'
  | 'host_error';

export interface PolicyError {
  code: PolicyErrorCode;
  /** It may hold the policy's own text, so show it only to the policy's author. */
  message: string;
}

export interface PolicyCallResult {
  /** Untrusted JSON. */
  intents: unknown[];
  /** How many intents beyond `maxIntentsPerCall` there were. */
  dropped: number;
  logs: string[];
  /** Wall time in the sandbox. */
  ms: number;
  /** The CPU time that it used, which is what counts without fuel. */
  cpuMs: number;
  /** The fuel that it used, if the policy was loaded with fuel. */
  fuel?: number;
}

export type PolicyCallOutcome =
  | { ok: true; value: PolicyCallResult }
  | { ok: false; error: PolicyError; ms: number; cpuMs: number; logs: string[] };

/** A loaded policy. Its state lasts from call to call, and its calls run in the order they were made. */
export interface PolicyInstance extends Disposable {
  readonly runtime: PolicyRuntime;
  /** The observation sections that the artifact asks for. */
  readonly detail: DetailRequest | undefined;
  /** Whether every further call fails. */
  readonly dead: boolean;
  /** Copies `observation` at once, and runs `think` off the event loop. It never rejects. */
  call(observation: unknown): Promise<PolicyCallOutcome>;
  /** Runs `think` on this thread, after any calls that are queued. Each can block for `msPerCall`. */
  callSync(observation: unknown): PolicyCallOutcome;
  /** Everything that the policy holds, after any calls that are queued. It throws `invalid` once dead. */
  snapshot(): Uint8Array;
  /**
   * Goes back to a snapshot, after any calls that are queued, which revives a dead instance. Those of earlier
   * releases work too. One that is damaged, or from another artifact, throws `invalid` and changes nothing.
   */
  restore(snapshot: Uint8Array): void;
  /** Frees the instance. Calls that have not started fail with `threw`. */
  dispose(): void;
}

export interface LoadOptions {
  /** Seeds `Math.random`: a whole number from 0. The default is 0. */
  seed?: number;
  /**
   * What `init` receives, at most 128 KiB as JSON. The default is `null`. It is `bad_output` if it holds
   * `undefined`, `NaN`, an infinity, a function, a symbol, a `Map` or a `Set`.
   */
  matchData?: unknown;
  /** Counted work for one call, 1 to 10^10, in place of `msPerCall`. Loading gets ten times as much. */
  fuel?: number;
}

export type LoadResult = { ok: true; instance: PolicyInstance } | { ok: false; error: PolicyError };

const parseOutcome = (outcome: string): PolicyCallOutcome => JSON.parse(outcome) as PolicyCallOutcome;

class Instance implements PolicyInstance {
  readonly detail: DetailRequest | undefined;
  readonly #native: NativeInstance;

  constructor(
    readonly runtime: PolicyRuntime,
    instance: NativeInstance,
  ) {
    this.#native = instance;
    this.detail = (JSON.parse(instance.detail() ?? 'null') as DetailRequest | null) ?? undefined;
  }

  get dead(): boolean {
    return this.#native.isDead();
  }

  call(observation: unknown): Promise<PolicyCallOutcome> {
    return this.#native.call(encode(observation)).then(parseOutcome);
  }

  callSync(observation: unknown): PolicyCallOutcome {
    return parseOutcome(this.#native.callSync(encode(observation)));
  }

  snapshot(): Uint8Array {
    return translated(() => this.#native.snapshot());
  }

  restore(snapshot: Uint8Array): void {
    translated(() => this.#native.restore(snapshotBytes(snapshot)));
  }

  dispose(): void {
    this.#native.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/**
 * Checks, compiles and starts a policy off the event loop, and runs its `init`.
 * A fault of the policy is a result; it rejects only for an argument of the wrong type or range.
 */
export async function loadPolicy(
  runtime: PolicyRuntime,
  code: string | Uint8Array | ArrayBuffer,
  limits: PolicyLimits,
  { seed = 0, matchData, fuel }: LoadOptions = {},
): Promise<LoadResult> {
  const source = types.isArrayBuffer(code) ? new Uint8Array(code) : code;
  if (typeof source !== 'string' && !types.isUint8Array(source)) {
    throw new PlayerThreeError('invalid', undefined, 'code must be a string or bytes');
  }
  const loaded = await translated(() =>
    native.loadPolicy(String(runtime), source, encodeOwn(limits), encodeOwn(seed), encodeOwn(fuel ?? null), encodeLossless(matchData)),
  );
  if (typeof loaded === 'string') return { ok: false, error: JSON.parse(loaded) as PolicyError };
  return { ok: true, instance: new Instance(runtime, loaded) };
}

/** Names all that decides a policy's results and its fuel. Peers with equal ids stay in step. */
export const engineId: string = native.engineId();

/** Settings for the whole process. */
export interface Settings {
  /** Threads for policy calls, 1 to 256; loads and practice each get half as many, and each of the three has one spare. The default is one per core. */
  workers?: number;
  /**
   * The most memory that all policies together may come to use. A load that does not fit is `host_error`.
   * Without it, what they really use is capped at half of the machine's or the container's memory.
   */
  memoryCapBytes?: number;
  /**
   * With `false`, each memory access is checked in code instead. That is slower, and turns off wasmtime's
   * Spectre mitigations. It cannot change after the first load or warm-up.
   */
  signalHandlers?: boolean;
}

/** Replaces the settings, for work started later. */
export function configure(settings: Settings): void {
  translated(() => native.configure(encode(settings)));
}

/** Loads the JS engine and starts the threads, which the first load would otherwise wait for. */
export function warmUp(): Promise<void> {
  return native.warmUp().catch(rethrow);
}
