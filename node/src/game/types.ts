// What a game implements, and what the host passes to it.

import type { Controller, IntentSource, Outcome } from '../generated/types.js';
import type {
  AnyManifest,
  EventOf,
  GameErrorOf,
  GameObservationOf,
  GameViewOf,
  IntentOf,
  MandateOf,
  MatchDataOf,
  MatchOptionsOf,
  ObservationOf,
  OpponentOf,
  ReportOf,
  RoleOf,
  SectionOf,
  SignalLimits,
  TeamOf,
} from '../manifest/types.js';
import type { ObjS } from '../schema/types.js';

export type { Controller, IntentSource, Mandate, Outcome } from '../generated/types.js';

/** A game: its manifest, and how to make its matches and bots. */
export interface GameDefinition<M extends AnyManifest = AnyManifest> {
  readonly manifest: M;
  /** The schema of the options that `createBot` takes. */
  readonly botOptions?: ObjS;
  /** Starts a match, live or practice. Throw if the game cannot be played by these sides. */
  create(opts: { seed: number; options?: MatchOptionsOf<M> } & MatchSides<M>): GameAdapter<M>;
  /** Without it, built-in bots do nothing. */
  createBot?(
    seat: Seat<M>,
    opponent: OpponentOf<M>,
    options?: Record<string, unknown>,
  ): BotCommander<M>;
  metrics?(game: GameAdapter<M>, options?: { sampleEveryTicks?: number }): GameMetricRecorder;
}

/** One running match. Replays need all that changes it to be deterministic. */
export interface GameAdapter<M extends AnyManifest = AnyManifest> {
  readonly manifest?: M;
  readonly tick: number;
  /** Advances one tick. */
  step(): void;
  /**
   * Takes an intent that has passed the schema and role checks. No `context` means the owner sent
   * it.
   */
  apply(seat: Seat<M>, intent: IntentOf<M>, context?: IntentContext): ApplyResult<M>;
  /**
   * What `seat` sees now, with events after `sinceTick`. Sections outside `detail` are summarised.
   */
  observe(seat: Seat<M>, sinceTick: number, detail: readonly SectionOf<M>[]): GameObservationOf<M>;
  /** The events after `sinceTick` that `seat` can see, oldest first. Required if the manifest declares `event`. */
  events?(seat: Seat<M>, sinceTick: number): EventOf<M>[];
  /**
   * Required if the manifest declares `view`. `snapshot` is set for a client's first view: the time
   * to send what does not change.
   */
  view?(team: TeamOf<M>, opts?: { snapshot: boolean }): GameViewOf<M>;
  outcome(team: TeamOf<M>): Outcome;
  /** Required if the manifest declares `report`. */
  report?(team: TeamOf<M>): ReportOf<M>;
  /** Called when a seat is created, and whenever its controller or mandate changes. */
  setSeatInfo?(seat: Seat<M>, info: { controller: Controller; mandate: MandateOf<M> }): void;
  /**
   * The seats that the game waits for. The host steps the game whenever there are none. Required if
   * the manifest has `control.turns`.
   */
  toMove?(): readonly Seat<M>[];
  /** What to play for a seat that has lost its move. Without an intent, its team forfeits. */
  defaultMove?(seat: Seat<M>): IntentOf<M> | readonly IntentOf<M>[] | undefined;
  /** Required if the manifest declares `matchData`. Return only what `seat` may know. */
  matchData?(seat: Seat<M>): MatchDataOf<M>;
  /** Required if the manifest declares `observer`, and checked against it. */
  observerView?(): unknown;
  /** The unfogged state as JSON, for developers. Players and agents never get it. */
  debugView?(): unknown;
  /**
   * Read once all outcomes are final. Alliances are ranked 1, 2, 2, 4; by outcome if this is left
   * out.
   */
  rank?(team: TeamOf<M>): number;
  /** The host ended the match early. Adopt its result, so that views and reports agree with it. */
  end?(
    outcomes: Partial<Record<TeamOf<M>, FinalOutcome>>,
    ranks: Partial<Record<TeamOf<M>, number>>,
  ): void;
  /** Takes a team that concedes out of play. Without it, no team can forfeit. */
  forfeit?(team: TeamOf<M>): void;
  /** A copy that shares no mutable state, for checkpoints. */
  clone?(): GameAdapter<M>;
  /** Read once. Narrows the manifest's signal limits for this match; `null` turns signals off. */
  signalLimits?(): SignalLimits | null;
}

/** A built-in bot. It sees what an agent sees and sends the same intents. */
export interface BotCommander<M extends AnyManifest = AnyManifest> {
  /** Runs once before `think`, with `null` if the manifest declares no `matchData`. */
  init?(matchData: MatchDataOf<M> | null): void;
  think(obs: ObservationOf<M>): IntentOf<M>[];
  /** What it remembers, as JSON data, for a save game. A bot that remembers nothing needs neither. */
  save?(): unknown;
  /** In a resumed match, runs after `init` with what `save` gave. */
  restore?(saved: unknown): void;
}

/** One role of one team. */
export interface Seat<M extends AnyManifest = AnyManifest> {
  readonly team: TeamOf<M>;
  readonly role: RoleOf<M>;
}

/** Who plays a match, in manifest order. */
export interface MatchSides<M extends AnyManifest = AnyManifest> {
  readonly teams: readonly TeamOf<M>[];
  /** Each team is in exactly one alliance. Without alliances, each plays for itself. */
  readonly alliances?: Readonly<Record<string, readonly TeamOf<M>[]>>;
}

export type FinalOutcome = Exclude<Outcome, 'running'>;

/** An intent is accepted, or refused with one of the manifest's `errors`. */
export type ApplyResult<M extends AnyManifest = AnyManifest> =
  | { ok: true }
  | { ok: false; code: GameErrorOf<M> };

/** Where an intent came from, according to the host. */
export interface IntentContext {
  readonly source: IntentSource;
  /**
   * For an owner's intent, the roles that this owner holds in the team. Absent means the seat's
   * own.
   */
  readonly ownerRoles?: readonly string[];
}

/** Measures a match. It must not change the game or draw from its random numbers. */
export interface GameMetricRecorder {
  /** Runs after every tick, the last included. */
  collect(): void;
  /** Runs once, when the match has ended. */
  finish(): GameMetrics;
  /** Runs for every submitted intent, refused or not. */
  intent?(row: {
    team: string;
    role: string;
    source: string;
    accepted: boolean;
    code: string;
  }): void;
  rows?(matchId: string): Partial<ResultRows>;
}

/** Finite numbers by name, for the match and for each team. */
export interface GameMetrics {
  match: Record<string, number>;
  sides: Record<string, Record<string, number>>;
}

/** Rows of JSON by table name. The host passes them through, up to 1 MiB. */
export type ResultRows = Record<string, readonly unknown[]>;
