// The messages and records that cross a game's own transport.

import type { Controller, IntentSource, Mandate } from '../game/types.js';
import type { ObserverGrant } from '../generated/types.js';
import type * as core from '../generated/types.js';
import type { Scope } from '../seat/types.js';
import type { Delta } from './patch.js';

export type {
  MessageResult as ResultMessage,
  ObservationMessage,
  ObserverGrant,
} from '../generated/types.js';

/**
 * Who is calling. Only one from `authenticate` is accepted, and only for as long as its token is.
 */
export type Principal = { match?: string; credential?: number } & (
  | { kind: 'team'; team: string }
  | { kind: 'human' | 'seat'; team: string; role: string }
  | { kind: 'spectator' }
  | { kind: 'observer'; grant: ObserverGrant }
);

/** For `handleMessage`. An agent may send only `call` and `stream`. */
export type ClientMessage = { seq: number } & (
  | { op: 'call'; role: string; method: core.Method; args?: object }
  | { op: 'stream'; role: string; everyTicks: number }
  | { op: 'mandate'; role: string; mandate: Mandate }
  | { op: 'scopes'; role: string; scopes: readonly Scope[] }
  | { op: 'controller'; role: string; controller: Controller }
  | { op: 'resolveApproval'; role: string; id: string; approve: boolean }
  | { op: 'mint'; role: string }
  | { op: 'tell'; roles: readonly string[] | 'all'; text: string; ping?: unknown }
);

/** One step towards a team's newest view: all of it, or the change from the version before. */
export type ViewMessage<View = unknown> =
  | (Extract<core.ViewMessage, { view: unknown }> & { view: View; delta?: undefined })
  | (Extract<core.ViewMessage, { delta: unknown }> & { delta: Delta; view?: undefined });

export interface ObserverPolicy {
  /** It needs `manifest.observer`. */
  allowOmniscient: boolean;
  /** It needs a `minDelayMs` of at least three minutes. */
  public: boolean;
  minDelayMs: number;
  /** Of all frames that are kept. The default is 64 MiB. */
  maxBytes?: number;
  /** The default is ten minutes more than `minDelayMs`. A grant's delay must be less. */
  maxAgeMs?: number;
}

/** It has a whole `world`, a `delta` from the frame before, or neither if nothing changed. */
export type ObserverFrame = core.ObserverFrame & { delta?: Delta };

type Entry<Rest extends unknown[]> = [tick: number, team: string, role: string, ...Rest];

export type ReplayEntry =
  | Entry<['intent', intent: unknown, source: IntentSource, ownerRoles?: string[]]>
  | Entry<['seat', Controller, Mandate]>
  | Entry<['signal', intent: unknown]>
  | Entry<['forfeit']>
  | Entry<['pause', core.PauseReason]>
  | Entry<['resume', core.ResumeReason]>;

export type Replay = core.ReplayHead & { entries: ReplayEntry[] };
