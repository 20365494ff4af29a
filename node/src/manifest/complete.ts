// Gives a manifest the defaults that the core reads it with.

import { recompile } from './compiled.js';
import type { AnyManifest } from './types.js';
import { withDefaults } from './with-defaults.js';
import type { WrittenManifest } from './written.js';

/**
 * Checks `manifest` as it is now, and returns it with every member that has a default. Throws if it
 * has faults.
 */
export function completeManifest(manifest: WrittenManifest): AnyManifest {
  return withDefaults(manifest, JSON.parse(recompile(manifest).completeJson()));
}
