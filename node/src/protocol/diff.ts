// Computes the deltas that `patch` applies.

import { encode, encodeOwn } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';
import type { Delta } from './patch.js';

/** What turns `prev` into `next`; `undefined` if they are equal. */
export function diff(prev: unknown, next: unknown): Delta | undefined {
  const delta = translated(() => native.diff(encodeOwn(prev), encode(next)));
  return delta === null ? undefined : (JSON.parse(delta) as Delta);
}
