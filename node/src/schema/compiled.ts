// Keeps the native form of each schema object, so that it is parsed and checked once.

import type { Reach } from '../addon/encode.js';
import { json, native, type NativeSchema } from '../addon/native.js';
import type { Schema } from './types.js';

const schemas = new WeakMap<Schema, { checker: NativeSchema; reach: Reach }>();

/** The native form of `schema`. Throws if it has faults. */
export function compiledSchema(schema: Schema): { checker: NativeSchema; reach: Reach } {
  let known = schemas.get(schema);
  if (known === undefined) {
    const checker = new native.Schema(json(schema));
    const [depth, items] = checker.reach();
    schemas.set(schema, (known = { checker, reach: { depth, items } }));
  }
  return known;
}
