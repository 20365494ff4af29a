// `playerthree/manifest` in a browser bundle, so that a page can import the module that holds its
// game's manifest.

import { MANIFEST_DEFAULTS } from '../generated/manifest-defaults.js';
import { withDefaults } from '../manifest/with-defaults.js';
import type { CompleteManifest, WrittenManifest } from '../manifest/written.js';

export * from '../generated/constants.js';

/** It adds the defaults, but checks nothing here: the server checks the same manifest. */
export function defineManifest<M extends WrittenManifest>(manifest: M): CompleteManifest<M> {
  return withDefaults(manifest, defaultsFor(manifest)) as CompleteManifest<M>;
}

/** A page has no core to ask for the three defaults that follow from other members. */
function defaultsFor({ id, tickRate: written, control: modes }: WrittenManifest): object {
  const tickRate = modes?.turns === undefined && written !== undefined ? written : 1;
  const { policy, stream } = MANIFEST_DEFAULTS.control;
  const control = {
    ...MANIFEST_DEFAULTS.control,
    policy: { ...policy, hz: Math.min(policy.hz, tickRate) },
    stream: { ...stream, maxHz: tickRate },
  };
  return { ...MANIFEST_DEFAULTS, title: id, tickRate, control };
}
