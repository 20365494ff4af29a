// `playerthree/manifest` in a browser bundle, so that a page can import the module that holds its
// game's manifest.

import type { AnyManifest } from '../manifest/types.js';

export * from '../generated/constants.js';

/** It checks nothing here: the server checks the same manifest. */
export function defineManifest<M extends AnyManifest>(manifest: M): M {
  return manifest;
}
