// Joins a policy with the skill files that it includes.

import { encodeOwn } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native } from '../addon/native.js';
import type { SkillDef } from './types.js';

/**
 * The source that a deploy of `code` runs, after these `<skill>/<path>` files. Throws `invalid`.
 */
export function composePolicy(
  skills: readonly SkillDef[],
  code: string,
  include: readonly string[] = [],
): string {
  return translated(() => native.composePolicy(encodeOwn(skills), code, encodeOwn(include)));
}
