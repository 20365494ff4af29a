// The error that calls throw, and how it is made from the addon's.

import { CODE_NAMESPACE } from '../generated/addon-constants.js';
import type { ErrorCode, Failure, InvalidDetail, Segment } from '../generated/types.js';

export type { ErrorCode, Failure, InvalidDetail, SchemaErrorCode } from '../generated/types.js';

/**
 * Field names and indices from the root. An undeclared key appears as `"?"`, so no input is echoed.
 */
export type SchemaPath = Segment[];

/**
 * Its message is its code, so that it is safe to show to anyone. `reason` is for the game's
 * developer.
 */
export class PlayerThreeError extends Error {
  override readonly name: string = 'PlayerThreeError';

  constructor(
    readonly code: ErrorCode,
    readonly detail?: InvalidDetail,
    readonly reason?: string,
  ) {
    super(code);
  }
}

export function toError({ code, detail, reason }: Failure): PlayerThreeError {
  return new PlayerThreeError(code, detail, reason);
}

/**
 * The core's error in what the addon threw, if that is what it is. Such an error has a code like
 * `playerthree:invalid`, the reason as its message, and any detail as the JSON text of its cause.
 */
export function failureIn(thrown: unknown): Failure | undefined {
  if (!(thrown instanceof Error) || !('code' in thrown) || typeof thrown.code !== 'string')
    return undefined;
  const [namespace, code] = thrown.code.split(':');
  if (namespace !== CODE_NAMESPACE) return undefined;
  const detail =
    thrown.cause instanceof Error ? (JSON.parse(thrown.cause.message) as InvalidDetail) : undefined;
  return { code: code as ErrorCode, reason: thrown.message, detail };
}

/** Throws an error of the core as a `PlayerThreeError`, and anything else as it is. */
export function rethrow(thrown: unknown): never {
  const failure = failureIn(thrown);
  throw failure === undefined ? thrown : toError(failure);
}

/** Calls the addon, and throws its errors as `PlayerThreeError`s. */
export function translated<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    return rethrow(thrown);
  }
}
