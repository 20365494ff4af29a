// Keeps the native form of each manifest and schema object, so that it is parsed and checked once.

import type { Reach } from './encode.js';
import type { AnyManifest } from './manifest-types.js';
import { json, native, type NativeManifest, type NativeSchema } from './native.js';
import type { Schema } from './schema-types.js';

const cache = new WeakMap<AnyManifest, NativeManifest>();

/** The native form of `manifest`. Throws if it has faults. */
export function compiled(manifest: AnyManifest): NativeManifest {
  return cache.get(manifest) ?? recompile(manifest);
}

/** Like `compiled`, but sees edits made to `manifest` since its last use. */
export function recompile(manifest: AnyManifest): NativeManifest {
  // A manifest edited into a faulty one must not keep its old native form.
  cache.delete(manifest);
  const fresh = new native.Manifest(json(manifest));
  cache.set(manifest, fresh);
  return fresh;
}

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
