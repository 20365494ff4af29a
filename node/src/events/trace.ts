// The faults that a host reports to its game.

import type * as core from '../generated/types.js';

export type { GuardChannel } from '../generated/types.js';

/** Something that went wrong without stopping the match. */
export type Trace = core.Trace & {
  /** Absent outside a match. */
  match?: string;
};
