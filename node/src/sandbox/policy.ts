// Loads one policy into the sandbox, and calls it.

import { types } from 'node:util';
import { encode, encodeLossless, encodeOwn, snapshotBytes } from '../addon/encode.js';
import { PlayerThreeError, translated } from '../addon/errors.js';
import { native, type NativeInstance } from '../addon/native.js';
import type { DetailRequest, PolicyLimits, PolicyRuntime } from '../manifest/types.js';
import type {
  LoadOptions,
  LoadResult,
  PolicyCallOutcome,
  PolicyError,
  PolicyInstance,
} from './types.js';

const parseOutcome = (outcome: string): PolicyCallOutcome =>
  JSON.parse(outcome) as PolicyCallOutcome;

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

  save(): Uint8Array {
    return translated(() => this.#native.save());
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
 * Checks, compiles and starts a policy off the event loop, and runs its `init`. The code must keep
 * the Policy ABI, as what `buildPolicy` gives does.
 * A fault of the policy is a result; it rejects only for an argument of the wrong type or range.
 */
export async function loadPolicy(
  runtime: PolicyRuntime,
  code: string | Uint8Array | ArrayBuffer,
  limits: PolicyLimits,
  { seed = 0, matchData, fuel, sourceMap }: LoadOptions = {},
): Promise<LoadResult> {
  const source = types.isArrayBuffer(code) ? new Uint8Array(code) : code;
  if (typeof source !== 'string' && !types.isUint8Array(source)) {
    throw new PlayerThreeError('invalid', undefined, 'code must be a string or bytes');
  }
  const loaded = await translated(() =>
    native.loadPolicy(
      String(runtime),
      source,
      encodeOwn(limits),
      encodeOwn({ seed, fuel, sourceMap }),
      encodeLossless(matchData),
    ),
  );
  if (typeof loaded === 'string') return { ok: false, error: JSON.parse(loaded) as PolicyError };
  return { ok: true, instance: new Instance(runtime, loaded) };
}
