// The event with which the library reports a player's consent.

import type { CommanderPrincipal } from './types.js';

/**
 * A player's answer to whether their agent may play. It is implied for a client that cannot ask.
 */
export interface Consent {
  allowed: boolean;
  agent?: { kind: 'seat'; match: string; team: string; role: string } | CommanderPrincipal;
}
