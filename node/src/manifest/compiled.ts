// Keeps the native form of each manifest object, so that it is parsed and checked once.

import { json, native, type NativeManifest } from '../addon/native.js';
import type { WrittenManifest } from './written.js';

const cache = new WeakMap<WrittenManifest, NativeManifest>();

/** The native form of `manifest`. Throws if it has faults. */
export function compiled(manifest: WrittenManifest): NativeManifest {
  return cache.get(manifest) ?? recompile(manifest);
}

/** Like `compiled`, but sees edits made to `manifest` since its last use. */
export function recompile(manifest: WrittenManifest): NativeManifest {
  // A manifest edited into a faulty one must not keep its old native form.
  cache.delete(manifest);
  const fresh = new native.Manifest(json(manifest));
  cache.set(manifest, fresh);
  return fresh;
}
