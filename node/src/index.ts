// `playerthree`: all of `/schema` and `/manifest`, and the helpers that belong to neither.

import { compiledSchema } from './compiled.js';
import { encode, encodeOptional } from './encode.js';
import { translated } from './errors.js';
import type { SkillDef } from './manifest-types.js';
import { json, native } from './native.js';
import type { Infer, ObjS } from './schema-types.js';

export * from './manifest.js';
export * from './schema.js';
export { PlayerThreeError, type ErrorCode, type InvalidDetail } from './errors.js';
export type * from './host-types.js';
export type { PolicyCallResult, PolicyError, PolicyErrorCode, PolicyInstance } from './policy.js';

/** The library's version. */
export const version: string = native.version();

/** JSON with no whitespace and with keys sorted, for hashing. */
export function canonicalJson(value: unknown): string {
  return translated(() => native.canonicalJson(encode(value)));
}

/** Checks each layer of match options, and lays `overrides` over `defaults`. Throws `invalid`. */
export function mergeMatchOptions<S extends ObjS>(
  schema: S | undefined,
  defaults: unknown,
  overrides: unknown,
): Infer<S> | undefined {
  const checker = schema === undefined ? undefined : compiledSchema(schema);
  const merged = translated(() =>
    native.mergeMatchOptions(checker, encodeOptional(defaults), encodeOptional(overrides)),
  );
  return merged === null ? undefined : (JSON.parse(merged) as Infer<S>);
}

/** The source that a deploy of `code` runs, after these `<skill>/<path>` files. Throws `invalid`. */
export function composePolicy(skills: readonly SkillDef[], code: string, include: readonly string[] = []): string {
  return translated(() => native.composePolicy(json(skills), code, json(include)));
}
