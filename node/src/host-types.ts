// What a host and its matches take and give.

import type { InvalidDetail } from './errors.js';
import type { Controller, FinalOutcome, GameDefinition, Outcome } from './game-types.js';
import type {
  AnyManifest,
  GameErrorOf,
  IntentOf,
  MatchOptionsOf,
  OpponentOf,
  PolicyRuntime,
  ReportOf,
  RoleOf,
  TeamOf,
  ViewOf,
} from './manifest-types.js';
import type { PolicyError } from './policy.js';
import type { SchemaErrorCode, SchemaPath } from './schema-types.js';

export interface HostOptions<M extends AnyManifest = AnyManifest> {
  definition: GameDefinition<M>;
  /** Matches that may exist at once. */
  maxMatches?: number;
  /** The default match options. */
  matchOptions?: MatchOptionsOf<M>;
  /** The default teams; without them, all. */
  teams?: readonly TeamOf<M>[];
}

export interface CreateMatchOptions<M extends AnyManifest = AnyManifest> {
  /** A safe whole number from 0. The default is random. */
  seed?: number;
  /** Laid over the host's `matchOptions`. */
  options?: MatchOptionsOf<M>;
  teams?: readonly TeamOf<M>[];
  /** The default is `bot`. */
  controllers?: { [Team in TeamOf<M>]?: { [Role in RoleOf<M>]?: Controller } };
  /** The default is the second strongest. */
  botLevel?: { [Team in TeamOf<M>]?: OpponentOf<M> };
  /** Whether a timer steps the match at the manifest's `tickRate`. The default is true. */
  realtime?: boolean;
}

/** One game's matches. Each `on…` returns a function that unsubscribes. */
export interface PlayerThreeHost<M extends AnyManifest = AnyManifest> extends Disposable {
  readonly definition: GameDefinition<M>;
  readonly matchOptions: MatchOptionsOf<M> | undefined;
  /** Throws `busy` at `maxMatches`. A match counts until it is disposed. */
  createMatch(options?: CreateMatchOptions<M>): PlayerThreeMatch<M>;
  getMatch(id: string): PlayerThreeMatch<M> | undefined;
  matches(): PlayerThreeMatch<M>[];
  /** Without a listener, a match's first fault of the game on each channel is a process warning. */
  onTrace(listener: (trace: Trace) => void): () => void;
  /** Disposes every match. */
  dispose(): void;
}

/** One running match. Its adapter and bots must not call it; its listeners may. */
export interface PlayerThreeMatch<M extends AnyManifest = AnyManifest> extends Disposable {
  readonly id: string;
  readonly seed: number;
  readonly tick: number;
  readonly teams: readonly TeamOf<M>[];
  readonly options: MatchOptionsOf<M> | undefined;
  /** Whether every team's outcome is final. */
  readonly over: boolean;
  /** Plays `ticks` ticks, or until the match is over. Policies think off the event loop. */
  step(ticks?: number): Promise<void>;
  /** Starts the timer. A slow tick delays the game, and a tick that throws stops the timer. */
  start(): void;
  stop(): void;
  outcome(team: TeamOf<M>): Outcome;
  /** From 1; `null` until the match is over. */
  rank(team: TeamOf<M>): number | null;
  /** Throws `internal` if the guard drops it. */
  view(team: TeamOf<M>): ViewOf<M>;
  /** `null` if the guard drops it. */
  report(team: TeamOf<M>): ReportOf<M> | null;
  seats(): SeatRow<M>[];
  /** The owner's controls for a seat. */
  seat(team: TeamOf<M>, role: RoleOf<M>): SeatControl<M>;
  /** The seat's policy stays installed, and its unfinished deploys fail with `forbidden`. */
  setController(team: TeamOf<M>, role: RoleOf<M>, controller: Controller): void;
  onTick(listener: (tick: number) => void): () => void;
  onEnd(
    listener: (outcomes: Partial<Record<TeamOf<M>, FinalOutcome>>, ranks: Partial<Record<TeamOf<M>, number>>) => void,
  ): () => void;
  /** Stops for good. Later calls throw `forbidden`. */
  dispose(): void;
}

export interface SeatRow<M extends AnyManifest = AnyManifest> {
  team: TeamOf<M>;
  role: RoleOf<M>;
  controller: Controller;
  policyVersion?: number;
}

export interface SeatControl<M extends AnyManifest = AnyManifest> {
  /** Submits at most 64 intents, which reach the game at once. */
  act(intents: readonly IntentOf<M>[]): Promise<Ack<M>[]>;
  /**
   * Loads a policy, probes it once, and installs a fresh instance. It plays from the next round if the
   * seat's controller is `agent` or `policy`. A failure leaves the running policy in place.
   */
  policyDeploy(artifact: PolicyArtifact): Promise<DeployResult>;
  /** `null` if the seat has no policy and no deploy has failed. */
  policyStatus(): Promise<PolicyStatus | null>;
}

export type Ack<M extends AnyManifest = AnyManifest> =
  | { ok: true }
  | { ok: false; code: 'game_over' | 'forbidden_role' | 'not_controller' | 'rate_limited' }
  | ({ ok: false; code: 'invalid' } & InvalidDetail)
  | { ok: false; code: 'game'; gameCode: GameErrorOf<M> | 'internal' };

export interface PolicyArtifact {
  runtime: PolicyRuntime;
  /** JS source; or a wasm module, as bytes or in base64. */
  code: string | Uint8Array;
  /** JS files of the manifest's skills to put before `code`, each as `<skill>/<path>`. */
  include?: readonly string[];
}

export type DeployResult = { ok: true; version: number; probe: PolicyStats } | { ok: false; error: PolicyError };

export interface PolicyStats {
  version: number;
  runtime: PolicyRuntime;
  calls: number;
  successfulCalls: number;
  consecutiveFailures: number;
  timeouts: number;
  /** Failures other than timeouts. */
  errors: number;
  meanMs: number;
  maxMs: number;
  intentsEmitted: number;
  /** By ack code, `game:<code>` or `too_many`. */
  intentsRejected: { code: string; count: number }[];
  lastInvalid?: InvalidDetail;
  lastError?: PolicyError;
  /** The last `maxLogLines` lines. */
  logs: string[];
  /** The policy has used up its restarts, and the built-in bot plays until the next deploy. */
  replacedByBot?: true;
}

export type PolicyStatus = (PolicyStats | { version: null }) & { activationError?: 'policy_failed' };

export type GuardChannel = 'observation' | 'view' | 'report' | 'matchData' | 'game_error' | 'bot';

/** Something that went wrong without stopping the match. `first` marks a match's first fault on a channel. */
export type Trace = { match: string; message: string } & (
  | { kind: 'guard_drop'; channel: GuardChannel; code: SchemaErrorCode; path: SchemaPath; first: boolean }
  | { kind: 'callback_failed'; channel: GuardChannel; cause: string; first: boolean }
  | { kind: 'policy_error'; team: string; role: string; error: PolicyError }
);
