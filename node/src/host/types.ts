// What a host and its matches take and give.

import type { Trace } from '../events/trace.js';
import type {
  Controller,
  FinalOutcome,
  GameAdapter,
  GameDefinition,
  GameMetrics,
  Outcome,
  ResultRows,
} from '../game/types.js';
import type {
  Assignment,
  ByTeam,
  CreateMatchOptions,
  MatchTokens,
  Paused,
  Readiness,
  ReadyCheck,
  SeatRow,
  SeatStatus,
} from '../generated/game-types.js';
import type * as game from '../generated/game-types.js';
import type { Said } from '../generated/types.js';
import type {
  CommanderPrincipal,
  Commanders,
  History,
  Ladder,
  Pool,
  StorageOptions,
  Uncounted,
} from '../library/types.js';
import type {
  AnyManifest,
  DetailRequest,
  MandateOf,
  MatchOptionsOf,
  ObservationOf,
  ReportOf,
  RoleOf,
  TeamOf,
  ViewOf,
} from '../manifest/types.js';
import type * as protocol from '../protocol/types.js';
import type { DeployResult, LobbyStart, PublishResult, Scope, SeatControl } from '../seat/types.js';

export type {
  Assignment,
  CreateMatchOptions,
  Paused,
  Readiness,
  ReadyCheck,
  SeatRow,
  SeatStatus,
  SeatToMove,
} from '../generated/game-types.js';
export type { Said, SeatPause } from '../generated/types.js';

type Unsubscribe = () => void;

export interface HostOptions<M extends AnyManifest = AnyManifest>
  extends game.HostOptions<M>, StorageOptions {
  definition: GameDefinition<M>;
}

/** The match's other options are in its save. */
export type ResumeOptions = Pick<CreateMatchOptions, 'realtime'>;

/** A commander's calls go to its role's seat if that has one, and otherwise to the lobby. */
export type AgentSession<M extends AnyManifest = AnyManifest> = {
  control: SeatControl<M>;
  role: RoleOf<M>;
} & (
  | { kind: 'seat'; match: PlayerThreeMatch<M>; principal: protocol.Principal }
  | CommanderPrincipal<M>
);

/** One game's matches. The calls that take a token give `undefined` for a bad one. */
export interface PlayerThreeHost<M extends AnyManifest = AnyManifest> extends Disposable {
  readonly definition: GameDefinition<M>;
  readonly matchOptions: MatchOptionsOf<M> | undefined;
  /**
   * Resolves once the stores are open, or rejects with `store_failed` and the cause as its
   * `reason`.
   */
  readonly ready: Promise<void>;
  readonly commanders: Commanders<M>;
  readonly pool: Pool<M>;
  readonly ladder: Ladder<M>;
  readonly history: History<M>;
  /** Throws `busy` at `maxMatches`. A match counts until it is disposed. */
  createMatch(options?: CreateMatchOptions<M>): PlayerThreeMatch<M>;
  /**
   * Makes a match that plays on from what `match.save()` gave. `game` is as it was at that moment.
   * A save that is damaged, of another game or of another tick is `invalid`, and changes nothing.
   */
  resumeMatch(
    save: Uint8Array,
    game: GameAdapter<M>,
    options?: ResumeOptions,
  ): Promise<PlayerThreeMatch<M>>;
  getMatch(id: string): PlayerThreeMatch<M> | undefined;
  matches(): PlayerThreeMatch<M>[];
  /** This claims a seat token, which then lasts for the match. */
  authenticate(
    token: string,
  ): { match: PlayerThreeMatch<M>; principal: protocol.Principal } | undefined;
  /** With the token's own rights. For a team's token, `role` defaults to the first. */
  seatControl(token: string, role?: RoleOf<M>): SeatControl<M> | undefined;
  /** For a seat's token or a commander's. `role` defaults to the first that it holds. */
  agentSession(token: string, role?: RoleOf<M>): AgentSession<M> | undefined;
  /** Takes over the matches' wall clock, as tests may want. It then moves only by this call. */
  setTime(nowMs: number): void;
  /** Without a listener, a match's first fault of the game on each channel is a process warning. */
  onTrace(listener: (trace: Trace) => void): Unsubscribe;
  /**
   * Disposes every match at once. Resolves when the last writes are durable and the stores are
   * closed, or rejects with `store_failed`.
   */
  dispose(): Promise<void>;
}

/** One running match. Its adapter and bots must not call it; its listeners may. */
export interface PlayerThreeMatch<M extends AnyManifest = AnyManifest> extends Disposable {
  readonly id: string;
  readonly seed: number;
  readonly tick: number;
  readonly teams: readonly TeamOf<M>[];
  readonly alliances: Readonly<Record<string, readonly TeamOf<M>[]>> | undefined;
  readonly options: MatchOptionsOf<M> | undefined;
  /** Whether every team's outcome is final. */
  readonly over: boolean;
  readonly persistent: boolean;
  /** Whether one owner has played on two teams that are not allied. */
  readonly sameOwnerOpposed: boolean;
  /** What keeps its results off the records, as the teams now stand. */
  readonly uncounted: Uncounted<M>[];
  /** A team's token makes its holder the owner of all its seats. */
  readonly tokens: MatchTokens<M>;

  outcome(team: TeamOf<M>): Outcome;
  /** From 1; `null` until the match is over. */
  rank(team: TeamOf<M>): number | null;
  /** Throws `internal` if the guard drops it. */
  view(team: TeamOf<M>): ViewOf<M>;
  /** `null` if the guard drops it. */
  report(team: TeamOf<M>): ReportOf<M> | null;
  debugView(): unknown;
  seats(): SeatRow<M>[];
  status(team: TeamOf<M>, role: RoleOf<M>): SeatStatus<M>;
  paused(): Paused<M> | null;
  /** The seats that a turn-based game waits for. */
  toMove(): game.SeatToMove<M>[];
  /** One row for each assigned seat. */
  readiness(): Readiness<M>[];
  /** It blocks for longer the more has happened. The next two do not. */
  replay(): protocol.Replay;
  replayAsync(): Promise<protocol.Replay>;
  /** The replay's JSON text in pieces of about 64 KiB, for a file or a response. */
  replayText(): AsyncIterable<string>;
  /** For a persistent match: its newest checkpoint at or before `tick`. */
  checkpoint(tick?: number): ReplayPosition;
  /**
   * All that the host holds of the match, for `resumeMatch`. Save the game's own state at the same
   * moment. It throws `busy` during a step, and `invalid` once the match is over.
   */
  save(): Uint8Array;
  /** The state of every seat's policy. These two throw `busy` during a step. */
  snapshotPolicies(): Uint8Array;
  /**
   * Puts back every policy, or none. Restore the game first, because the match takes its tick from
   * it.
   */
  restorePolicies(snapshot: Uint8Array): void;
  /** These two throw `invalid` until the match has ended. */
  metrics(): GameMetrics;
  metricRows(): Partial<ResultRows>;

  /**
   * Plays `ticks` ticks, or until the match is over. Throws `paused` while it is held or paused.
   * In a turn-based game it returns early when it needs a human or an agent.
   */
  step(ticks?: number): Promise<void>;
  /** Changes the option `roundDeadlineMs` for the steps from now on; `null` for no deadline. */
  setRoundDeadline(ms: number | null): void;
  /**
   * Ends any hold and starts the timer. A slow tick delays the game. One that throws is traced, and
   * ten in a row halt the match.
   */
  start(): void;
  stop(): void;
  /** Before the first tick: keeps the match from starting. */
  holdStart(): void;
  /**
   * Runs the ready check, after starting one if `seconds` is given. `null` once the match is not
   * held.
   */
  readyCheck(seconds?: number): ReadyCheck<M> | null;
  /** Ends any hold. */
  skipReadyCheck(): void;
  /** Says what the agents of a held match are waiting for. */
  setLobbyStart(start: LobbyStart): void;
  end(result: EndSpec): void;
  forfeit(team: TeamOf<M>): void;
  /** Stops for good with no outcome. Waits return, and later calls to seats are `forbidden`. */
  halt(): Promise<void>;
  /** Halts the match, hands it to the history and frees it. */
  dispose(): void;

  /** The owner's controls for a seat. */
  seat(team: TeamOf<M>, role: RoleOf<M>): SeatControl<M>;
  /**
   * The new occupant inherits nothing: the old one's tokens, calls, plan, messages and policies go.
   */
  assign(assignment: Assignment<M>): void;
  /**
   * The seat's own policy stays installed, and its unfinished deploys fail with `forbidden`. The
   * controller `policy` plays `poolPolicy`, or else the seat's own, or else a random one of the
   * pool; with none it is `invalid`.
   */
  setController(
    team: TeamOf<M>,
    role: RoleOf<M>,
    controller: Controller,
    options?: { poolPolicy?: string },
  ): void;
  setMandate(team: TeamOf<M>, role: RoleOf<M>, mandate: MandateOf<M>): void;
  setScopes(team: TeamOf<M>, role: RoleOf<M>, scopes: readonly Scope[]): void;
  /** `null` for a rejection. */
  resolveApproval(
    team: TeamOf<M>,
    role: RoleOf<M>,
    id: string,
    approve: boolean,
  ): Promise<DeployResult | PublishResult | null>;
  stream(
    team: TeamOf<M>,
    role: RoleOf<M>,
    everyTicks: number,
    listener: (observation: ObservationOf<M>) => void,
    detail?: DetailRequest,
  ): Unsubscribe;
  setHumanReady(team: TeamOf<M>, role: RoleOf<M>, flag: boolean): void;
  humanJoined(team: TeamOf<M>, role: RoleOf<M>, flag: boolean): void;
  tell(team: TeamOf<M>, roles: readonly RoleOf<M>[] | 'all', text: string, ping?: unknown): void;

  /**
   * For the seat's agent, in place of any earlier one. It expires unless it is used within 120 s.
   */
  mintSeatToken(team: TeamOf<M>, role: RoleOf<M>): string;
  mintHumanToken(team: TeamOf<M>, role: RoleOf<M>, options?: { ttlSeconds?: number }): string;
  mintObserverToken(
    grant: protocol.ObserverGrant,
    options: { owner: string; ttlSeconds?: number },
  ): string;
  /** Revokes the seat's agent. */
  revokeSeat(team: TeamOf<M>, role: RoleOf<M>): void;
  /** Says whether the token was valid. */
  revokeToken(token: string): boolean;
  /**
   * Answers any message with a result that is safe to send back. `push` gets a stream's
   * observations.
   */
  handleMessage(
    principal: protocol.Principal,
    message: unknown,
    push?: (message: protocol.ObservationMessage) => void,
  ): Promise<protocol.ResultMessage>;

  onTick(listener: (tick: number) => void): Unsubscribe;
  onEnd(
    listener: (outcomes: ByTeam<M, FinalOutcome>, ranks: ByTeam<M, number>) => void,
  ): Unsubscribe;
  onSaid(listener: (team: TeamOf<M>, said: Said) => void): Unsubscribe;
  onStatus(listener: (team: TeamOf<M>, role: RoleOf<M>) => void): Unsubscribe;
  /** A team's view stream runs only while it has a listener. */
  onView(team: TeamOf<M>, listener: (version: number) => void): Unsubscribe;
  /** What brings a reader that has version `after` up to date: deltas, or one whole view. */
  viewMessages(team: TeamOf<M>, after?: number): protocol.ViewMessage<ViewOf<M>>[];
  /** The frames after sequence `after` whose delay has passed. */
  observerFrames(grant: protocol.ObserverGrant, after?: number): protocol.ObserverFrame[];
}

/**
 * Draws the teams that still play; or gives every team or alliance an outcome, or else a placement.
 */
export type EndSpec =
  | 'draw'
  | Readonly<Record<string, FinalOutcome>>
  | Readonly<Record<string, number>>;

/** A copy of a persistent match, from which its replay can be played on. */
export declare class ReplayPosition {
  private constructor();
  protected readonly game: unknown;
  readonly tick: number;
}
