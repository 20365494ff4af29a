// The messages and records that cross a game's own transport.

import type { ErrorCode } from '../addon/errors.js';
import type { Controller, FinalOutcome, IntentSource, Mandate, Outcome } from '../game/types.js';
import type { Scope, SeatControl } from '../seat/types.js';
import type { Delta } from './patch.js';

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
  | { op: 'call'; role: string; method: keyof SeatControl; args?: object }
  | { op: 'stream'; role: string; everyTicks: number }
  | { op: 'mandate'; role: string; mandate: Mandate }
  | { op: 'scopes'; role: string; scopes: readonly Scope[] }
  | { op: 'controller'; role: string; controller: Controller }
  | { op: 'resolveApproval'; role: string; id: string; approve: boolean }
  | { op: 'mint'; role: string }
  | { op: 'tell'; roles: readonly string[] | 'all'; text: string; ping?: unknown }
);

export type ResultMessage = { op: 'result'; seq: number } & (
  | { ok: true; data: unknown }
  | { ok: false; code: ErrorCode }
);

export interface ObservationMessage {
  op: 'obs';
  role: string;
  data: unknown;
}

export type ViewMessage<View = unknown> = { op: 'view'; team: string; version: number } & (
  | { view: View; delta?: undefined }
  | { delta: Delta; view?: undefined }
);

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

export type ObserverGrant =
  | { kind: 'team'; team: string; delayMs: number }
  | { kind: 'omniscient'; teams: readonly string[]; delayMs: number };

/** It has a whole `world`, a `delta` from the frame before, or neither if nothing changed. */
export interface ObserverFrame {
  sequence: number;
  tick: number;
  recordedAt: number;
  releaseAt: number;
  /** A team, or `all`. */
  perspective: string;
  world?: unknown;
  delta?: Delta;
  outcomes?: Record<string, FinalOutcome>;
}

type Entry<Rest extends unknown[]> = [tick: number, team: string, role: string, ...Rest];

export type ReplayEntry =
  | Entry<['intent', intent: unknown, source: IntentSource, ownerRoles?: string[]]>
  | Entry<['seat', Controller, Mandate]>
  | Entry<['signal', intent: unknown]>
  | Entry<['forfeit']>
  | Entry<['pause', 'agent_absent']>
  | Entry<['resume', 'present' | 'owner' | 'timeout']>;

export interface Replay {
  format: 'playerthree.replay';
  version: 2;
  game: string;
  gameVersion: string;
  seed: number;
  options?: Record<string, unknown>;
  ticks: number;
  teams: string[];
  alliances?: Record<string, string[]>;
  entries: ReplayEntry[];
  outcomes: Record<string, Outcome>;
  ranks?: Record<string, number>;
  /** For a persistent match: the oldest checkpoint's tick, and how many entries came before it. */
  window?: { from: number; dropped: number };
}
