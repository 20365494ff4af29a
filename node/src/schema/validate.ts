// Builds schemas and checks values against them, through the addon.

import { encodeStrict } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { json, native } from '../addon/native.js';
import type { Violation } from '../generated/types.js';
import { createBuilders, type Builders } from './builders.js';
import { compiledSchema } from './compiled.js';
import type { Infer, JsonSchema, Schema, ValidateResult } from './types.js';

/** Schema builders. Each returns a plain JSON node, and throws if its own arguments are wrong. */
export const t: Builders = createBuilders((node) => native.checkNode(json(node)));

/**
 * Checks `value` against `schema`. A schema is compiled on first use, so later edits to it are not
 * seen.
 */
export function validate<S extends Schema>(schema: S, value: unknown): ValidateResult<Infer<S>> {
  const { checker, reach } = compiledSchema(schema);
  const fault = translated(() => checker.check(encodeStrict(value, reach)));
  if (fault === null) return { ok: true, value: value as Infer<S> };
  return { ok: false, ...(JSON.parse(fault) as Violation) };
}

/** The JSON Schema (draft 2020-12) that accepts the same values as `schema`. */
export function toJsonSchema(schema: Schema): JsonSchema {
  return JSON.parse(new native.Schema(json(schema)).jsonSchema()) as JsonSchema;
}
