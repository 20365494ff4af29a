// `playerthree`: all of `/schema`, `/manifest`, `/control`, `/protocol` and `/signals`, and a few helpers.

import { compiledSchema } from './compiled.js';
import { encode, encodeOwn, encodeStrict, type Encoded } from './encode.js';
import { translated } from './errors.js';
import type { SkillDef } from './manifest-types.js';
import { native } from './native.js';
import type { Infer, ObjS } from './schema-types.js';

export * from './control.js';
export { buildBriefing, servedSkills, surfaceHash, topicPage } from './guide.js';
export * from './manifest.js';
export type * from './protocol.js';
export * from './signals.js';
export * from './schema.js';
export { PlayerThreeError, type ErrorCode, type InvalidDetail } from './errors.js';
export type * from './host-types.js';
export type * from './library-types.js';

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
  const { checker, reach } = schema === undefined ? {} : compiledSchema(schema);
  const layer = (value: unknown): Encoded | undefined =>
    value === undefined ? undefined : encodeStrict(value, reach ?? { depth: 0, items: 0 }).slice();
  const merged = translated(() => native.mergeMatchOptions(checker, layer(defaults), layer(overrides)));
  return merged === null ? undefined : (JSON.parse(merged) as Infer<S>);
}

/** The source that a deploy of `code` runs, after these `<skill>/<path>` files. Throws `invalid`. */
export function composePolicy(skills: readonly SkillDef[], code: string, include: readonly string[] = []): string {
  return translated(() => native.composePolicy(encodeOwn(skills), code, encodeOwn(include)));
}
