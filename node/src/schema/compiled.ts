// Keeps the native form of each schema object, so that it is parsed and checked once.

import { json, native, type NativeSchema, type Reach } from '../addon/native.js';
import type { Schema } from './types.js';

export interface CompiledSchema {
  checker: NativeSchema;
  reach: Reach;
}

const cache = new WeakMap<Schema, CompiledSchema>();

/** The native form of `schema`. Throws if it has faults. */
export function compiledSchema(schema: Schema): CompiledSchema {
  let compiled = cache.get(schema);
  if (compiled === undefined) {
    const checker = new native.Schema(json(schema));
    compiled = { checker, reach: checker.reach() };
    cache.set(schema, compiled);
  }
  return compiled;
}
