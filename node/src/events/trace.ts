// The faults that a host reports to its game.

import type { IntentSource } from '../game/types.js';
import type { PolicyError } from '../sandbox/types.js';
import type { SchemaErrorCode, SchemaPath } from '../schema/types.js';

export type GuardChannel =
  | 'observation'
  | 'view'
  | 'observer'
  | 'event'
  | 'report'
  | 'matchData'
  | 'game_error'
  | 'bot'
  | 'debug'
  | 'metrics'
  | 'seat'
  | 'rank'
  | 'checkpoint'
  | 'practice'
  | 'step';

/**
 * Something that went wrong without stopping the match. `first` marks a match's first fault on a
 * channel.
 */
export type Trace = { /** Absent outside a match. */ match?: string; message: string } & (
  | { kind: 'store_failed'; cause: string }
  | {
      kind: 'warning';
      code:
        | 'not_polled'
        | 'tick_stuck'
        | 'policy_unused'
        | 'match_halted'
        | 'replay_dropped'
        | 'orphans_set_aside';
    }
  | {
      kind: 'guard_drop';
      channel: GuardChannel;
      code: SchemaErrorCode;
      path: SchemaPath;
      first: boolean;
    }
  | { kind: 'callback_failed'; channel: GuardChannel; cause: string; first: boolean }
  | { kind: 'policy_error'; team: string; role: string; error: PolicyError }
  | { kind: 'intent_rejected'; team: string; role: string; source: IntentSource; code: string }
);
