// Checks a manifest, and answers questions about it.

import { encodeOptional } from '../addon/encode.js';
import type { Fields, UnionS } from '../schema/types.js';
import { compiled } from './compiled.js';
import { completeManifest } from './complete.js';
import type { AnyManifest } from './types.js';
import type { CompleteManifest, WrittenManifest } from './written.js';

/**
 * Returns `manifest` with its defaults added and its types inferred, or throws an error that lists
 * every fault and its path.
 */
export function defineManifest<M extends WrittenManifest>(manifest: M): CompleteManifest<M> {
  return completeManifest(manifest) as CompleteManifest<M>;
}

/** The schema of any intent of this game: a union tagged by `kind`. */
export function intentSchema<M extends AnyManifest>(
  manifest: M,
): UnionS<'kind', Record<string, Fields>> {
  return JSON.parse(compiled(manifest).intentSchema()) as UnionS<'kind', Record<string, Fields>>;
}

/** Every observation section, in manifest order. Empty without `observationScope`. */
export function observationSections(manifest: AnyManifest): readonly string[] {
  return compiled(manifest).observationSections();
}

/**
 * The sections that `role` sees in full: its defaults and those in `request`, in manifest order.
 * Returns `null` unless `request` is `undefined`, `'all'` or a list of distinct declared sections.
 */
export function resolveDetail(
  manifest: AnyManifest,
  role: string,
  request?: unknown,
): string[] | null {
  return compiled(manifest).resolveDetail(role, encodeOptional(request));
}
