// One spelling for each JSON value.

import { encode } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';

/** JSON with no whitespace and with keys sorted, for hashing. */
export function canonicalJson(value: unknown): string {
  return translated(() => native.canonicalJson(encode(value)));
}
