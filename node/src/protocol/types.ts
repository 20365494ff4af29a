// The messages and records that cross a game's own transport.

import type * as core from '../generated/types.js';
import type { Delta } from './patch.js';

export type {
  ClientMessage,
  MessageResult as ResultMessage,
  ObservationMessage,
  ObserverGrant,
  ObserverPolicy,
  Principal,
  ReplayEntry,
} from '../generated/types.js';

/** One step towards a team's newest view: all of it, or the change from the version before. */
export type ViewMessage<View = unknown> =
  | (Extract<core.ViewMessage, { view: unknown }> & { view: View; delta?: undefined })
  | (Extract<core.ViewMessage, { delta: unknown }> & { delta: Delta; view?: undefined });

/** It has a whole `world`, a `delta` from the frame before, or neither if nothing changed. */
export type ObserverFrame = core.ObserverFrame & { delta?: Delta };

export type Replay = core.ReplayHead & { entries: core.ReplayEntry[] };
