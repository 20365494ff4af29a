// `playerthree/delta`: the deltas of view streams. In a browser bundle it has only `patch`.

import { encode, encodeOwn } from './encode.js';
import { translated } from './errors.js';
import { native } from './native.js';
import type { Delta } from './patch.js';

export { patch, type Delta } from './patch.js';

/** What turns `prev` into `next`; `undefined` if they are equal. */
export function diff(prev: unknown, next: unknown): Delta | undefined {
  const delta = translated(() => native.diff(encodeOwn(prev), encode(next)));
  return delta === null ? undefined : (JSON.parse(delta) as Delta);
}
