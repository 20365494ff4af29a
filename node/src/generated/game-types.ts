// Generated from the Rust by `make node-types`. Do not edit.

import type { SeatSignals, SignalCode } from '../manifest/signals.js';
import type {
  AnyManifest,
  EventOf,
  GameErrorOf,
  IntentOf,
  MandateOf,
  MatchOptionsOf,
  ObservationOf,
  OpponentOf,
  ReportOf,
  RoleOf,
  TeamOf,
} from '../manifest/types.js';
import type {
  Approval,
  BriefedGame,
  BriefedSections,
  BriefedSkill,
  CommanderAddress,
  CommanderChoice,
  CommanderKind,
  CommanderMetadata,
  CommanderRef,
  CommanderSaid,
  CompareOptions,
  Consent,
  Controller,
  Failure,
  IntentSource,
  InvalidDetail,
  Isolation,
  LobbyStart,
  ObserverPolicy,
  Outcome,
  OwnerMessage,
  PauseReason,
  Persistence,
  Phase,
  PolicyArtifact,
  PolicyError,
  PolicyRuntime,
  PolicyStats,
  PolicyStatus,
  PoolChoice,
  PracticeFailure,
  Profile,
  Publisher,
  Push,
  ReadinessState,
  Said,
  Scope,
  Score,
  SeatPause,
  SequenceRefusal,
  SideRecord,
  SignIn,
  StartInfo,
  TickRange,
  Ticket,
  Trace,
  UncountedReason,
  VersionChoice,
  Wake,
  WhenPolicyFails,
  You,
} from './types.js';

/** The answer to one intent. */
export type Ack<M extends AnyManifest = AnyManifest> =
  | { ok: true }
  | ({ ok: false } & (
      | { code: 'game_over' }
      | ({ code: 'invalid' } & InvalidDetail)
      | { code: 'forbidden_role' }
      | { code: 'out_of_scope' }
      | { code: 'not_controller' }
      | { code: 'rate_limited' }
      | {
          code: 'signal';
          /** One of `SIGNAL_CODES`. */
          signalCode: SignalCode;
        }
      | {
          code: 'game';
          /** One of `manifest.errors`, or `internal`. */
          gameCode: GameErrorOf<M> | 'internal';
        }
    ));

/** Who holds a seat. */
export type Assignment<M extends AnyManifest = AnyManifest> = {
  team: TeamOf<M>;
  role: RoleOf<M>;
  /** The game's own name for the player. */
  owner: string;
  kind: Controller;
  /** Whether the owner also plays the seat by hand. */
  ownerControl?: boolean;
  /**
   * One of the owner's commanders, of this kind and with this role. The seat takes over its
   * settings and policy.
   */
  commander?: CommanderChoice;
  /**
   * A version that the commander keeps, or an entry of the pool. The default is the
   * commander's active version.
   */
  policy?: VersionChoice | PoolChoice;
};

export type BotSeat<M extends AnyManifest = AnyManifest> = {
  team: TeamOf<M>;
  role: RoleOf<M>;
  level: OpponentOf<M>;
  /** It must fit the definition's `botOptions`. */
  options?: Record<string, unknown>;
};

export type BriefedSeat<M extends AnyManifest = AnyManifest> = {
  team?: TeamOf<M>;
  role: RoleOf<M>;
  roleDoc?: string;
};

/** What an agent reads first: the rules, its seat and its first steps. */
export type Briefing<M extends AnyManifest = AnyManifest> = {
  /** The version of the protocol that agents speak. */
  controlPlane: 1;
  phase: Phase;
  game: BriefedGame;
  seat: BriefedSeat<M>;
  /** The steps to take, in order. */
  start: Array<string>;
  observationScope?: BriefedSections;
  teams: TeamOf<M>[];
  alliances?: Record<string, TeamOf<M>[]>;
  roles: RoleOf<M>[];
  scopes: Scope[];
  mandate: MandateOf<M>;
  /** The kinds that the role may send. */
  intents: Array<string>;
  /** Each is `name — summary`. */
  topics: Array<string>;
  skills: Array<BriefedSkill>;
  surfaceHash: string;
};

/** Who a commander is. */
export type CommanderIdentity<M extends AnyManifest = AnyManifest> = {
  /** At most 80 characters. No agent ever sees it. */
  name: string;
  /** The kind of seat that it takes. */
  kind: CommanderKind;
  /** The names of its roles: at least one, with no repeats. */
  roles: readonly RoleOf<M>[];
  /** What it shares with its owner's other agents. */
  isolation: Isolation;
  /** What its owner says that it runs on. */
  metadata?: CommanderMetadata;
};

/** The policies that a commander keeps. */
export type CommanderPolicies<M extends AnyManifest = AnyManifest> = {
  /** The number of each role's active version, by the role's name. */
  activeByRole: Partial<Record<RoleOf<M>, number>>;
  /** Oldest first. */
  versions: Array<PolicyVersion<M>>;
};

/** The commander that a token stands for. */
export type CommanderPrincipal<M extends AnyManifest = AnyManifest> = {
  kind: 'commander';
  /** Its owner. */
  owner: string;
  /** Its id. */
  id: string;
  /** The roles that it commands. */
  roles: Array<RoleOf<M>>;
};

/** Where a commander plays. */
export type CommanderSeating<M extends AnyManifest = AnyManifest> = {
  /** The match's id. */
  match: string;
  /** The team that it plays for. */
  team: TeamOf<M>;
  /** The roles in which it is seated. */
  roles: RoleOf<M>[];
};

/** What a commander brings to each of its seats. */
export type CommanderSettings<M extends AnyManifest = AnyManifest> = {
  /** What its agent may do. */
  scopes: readonly Scope[];
  /** Its owner's standing instructions. */
  mandate: MandateOf<M>;
  /** The name of the built-in bot's level that stands in for it. */
  botLevel: OpponentOf<M>;
};

/** How a commander stands. */
export type CommanderStatus<M extends AnyManifest = AnyManifest> = {
  /** Its name in calls. */
  id: string;
  /** The versions that it keeps. */
  policy: CommanderPolicies<M>;
  /** Its results in the matches that counted. */
  record: Score;
  /** Its last practice run in the lobby that was played. */
  lastPractice: PracticeRecord<M> | null;
  /** Its agent's latest proposal in each role. */
  approvals: Array<RoleApproval<M>>;
  /** Whether its agent has called this host in the last 30 s. */
  connected: boolean;
  /** When its agent last called, in milliseconds since the Unix epoch. */
  lastSeenAt: number | null;
  /** Where it plays, on whichever host. */
  seated: CommanderSeating<M> | null;
  /** The seats that it has been promised on this host. */
  reservations: Array<ReservationStatus<M>>;
  /** At most 80 characters. No agent ever sees it. */
  name: string;
  /** The kind of seat that it takes. */
  kind: CommanderKind;
  /** The names of its roles: at least one, with no repeats. */
  roles: readonly RoleOf<M>[];
  /** What it shares with its owner's other agents. */
  isolation: Isolation;
  /** What its owner says that it runs on. */
  metadata?: CommanderMetadata;
  /** What its agent may do. */
  scopes: readonly Scope[];
  /** Its owner's standing instructions. */
  mandate: MandateOf<M>;
  /** The name of the built-in bot's level that stands in for it. */
  botLevel: OpponentOf<M>;
};

/** Many games against one baseline: `opponent`, `opponentVersion` or `opponentPolicyId`. */
export type ComparisonRequest<M extends AnyManifest = AnyManifest> = {
  /** The most games, up to `control.practice.maxGames`. It stops once the answer is clear. */
  games: number;
  opponent?: OpponentOf<M>;
  /** One of the role's last ten versions. */
  opponentVersion?: number;
  /** An entry of the pool. */
  opponentPolicyId?: string;
  /** The most ticks of each game. The default is `control.practice.maxTicks`. */
  ticks?: number;
  seed?: number;
  /**
   * The level of the bots in all other roles. The default is `opponent`, or else the second
   * strongest.
   */
  allies?: OpponentOf<M>;
  /** The default is the seat's policy. */
  artifact?: PolicyArtifact;
  /** Laid over the host's defaults. The default is the live match's options. */
  options?: MatchOptionsOf<M>;
};

/** What a match or a library has to tell its game. */
export type CoreEvent<M extends AnyManifest = AnyManifest> =
  | { event: 'reply'; ticket: Ticket; result: unknown }
  | { event: 'reply'; ticket: Ticket; error: Failure }
  | { event: 'push'; stream: Ticket; data: Push }
  | { event: 'streamEnded'; stream: Ticket }
  | { event: 'view'; team: TeamOf<M>; version: number }
  | { event: 'said'; team: TeamOf<M>; said: Said }
  | ({ event: 'status' } & NamedSeat<M>)
  | { event: 'said'; owner: string; said: CommanderSaid }
  | { event: 'status'; owner: string; id: string; role: RoleOf<M> | null }
  | { event: 'consent'; consent: Consent }
  | ({ event: 'signIn' } & SignIn)
  | ({ event: 'end' } & Standings<M>)
  | { event: 'trace'; trace: Trace };

export type CreateMatchOptions<M extends AnyManifest = AnyManifest> = {
  /**
   * A safe whole number from 0. The default is random. It fixes every seat's `Math.random`
   * too, so keep it secret until the match is over, and draw all 53 bits: a policy can find
   * a small seed by trying them all.
   */
  seed?: number;
  /** Laid over the host's `matchOptions`. */
  options?: MatchOptionsOf<M>;
  teams?: readonly TeamOf<M>[];
  /** Each team is in exactly one. */
  alliances?: Readonly<Record<string, readonly TeamOf<M>[]>>;
  /** The default is `bot`. */
  controllers?: ByTeam<M, Partial<Record<RoleOf<M>, Controller>>>;
  /** The default is the second strongest. */
  botLevel?: ByTeam<M, OpponentOf<M>>;
  botSeats?: readonly BotSeat<M>[];
  assignments?: readonly Assignment<M>[];
  /** With assignments, holds the start for a ready check of at most this long, 0 to 600. */
  readySeconds?: number;
  /** How often view streams push. The default is `tickRate`. */
  viewHz?: number;
  /** A value of `manifest.lobby`, for the agents of a held match. */
  lobby?: Record<string, unknown>;
  observerPolicy?: ObserverPolicy;
  /** A match with no end, which keeps copies of itself. It needs the adapter's `clone`. */
  persistent?: Persistence;
  metricSampleEveryTicks?: number;
  /**
   * What becomes of a `policy` seat whose policy is spent or could not be installed. The
   * default is `idle`.
   */
  whenPolicyFails?: WhenPolicyFails;
  /**
   * Whether the match steps itself: at the manifest's `tickRate`, or with turns whenever it can.
   * The default is true.
   */
  realtime?: boolean;
  /**
   * How long a step waits for its policies. One that is not done by then misses the round,
   * and its intents arrive in the next.
   */
  roundDeadlineMs?: number;
  /** Whether `control.intents` also limits `match.seat(…).act`. The default is false. */
  throttleLocalHumans?: boolean;
};

/**
 * One competitor. Give it `roles`, or one kind of player for all the roles that it can play, or
 * both.
 */
export type Entrant<M extends AnyManifest = AnyManifest> = {
  name: string;
  artifact?: PolicyArtifact;
  bot?: OpponentOf<M>;
  commander?: CommanderAddress;
  /** With `commander`. The default is the active version of each of its roles. */
  version?: number;
  /** An entry of the pool. */
  policyId?: string;
  roles?: Partial<Record<RoleOf<M>, RolePlayer<M>>>;
};

/** Some past matches. */
export type HistoryPage<M extends AnyManifest = AnyManifest> = {
  /** Newest first. */
  matches: Array<PastMatch<M>>;
  /** The `before` of the next page, if there is one. */
  next?: string;
};

export type HostOptions<M extends AnyManifest = AnyManifest> = {
  /** Matches that may exist at once. */
  maxMatches?: number;
  /** Counted work for each policy call, 1 to 10^10, in place of the manifest's `msPerCall`. */
  fuel?: number;
  /** The default match options. */
  matchOptions?: MatchOptionsOf<M>;
  /** The default teams; without them, all. */
  teams?: readonly TeamOf<M>[];
};

/** Hosts that share a ladder should agree on all but the first two. */
export type LadderOptions<M extends AnyManifest = AnyManifest> = {
  /** The default is one more than the threads for practice. */
  matchesAtOnce?: number;
  /** The most that this host starts. Without it, a match starts whenever there is room. */
  matchesPerMinute?: number;
  /** Laid over the host's `matchOptions`. Give this or `scenarios`. */
  options?: MatchOptionsOf<M>;
  /** Each match plays all of them. */
  scenarios?: readonly Scenario<M>[];
  teams?: readonly TeamOf<M>[];
  /** Each is one side. Without them, each team is. */
  alliances?: Readonly<Record<string, readonly TeamOf<M>[]>>;
  /** The bots in the other roles. The default is the second strongest. */
  allies?: OpponentOf<M>;
  /** The teams that still play then draw. The default is 100,000. */
  maxTicks?: number;
  /** Counted work for each policy call. The default is the host's. */
  fuel?: number;
};

/** What an agent is told while its match is held, or while it has none. */
export type LobbyState<M extends AnyManifest = AnyManifest> = {
  phase: 'lobby';
  /** The seat that it has, or is reserved for. */
  seat: NamedSeat<M> | null;
  /** The match's `lobby`. */
  match?: Record<string, unknown>;
  /** How the agent stands. */
  you: You;
  /** When it can expect to play. */
  startsWhen: StartInfo;
  /** What it should do now. */
  instruction: string;
  /** For a commander that has just left a match. */
  previousMatch?: Receipt<M>;
  /** From a wait: what the owner has told the agent. */
  messages?: Array<OwnerMessage>;
  /** From a wait: why it ended early. */
  wake?: Wake;
};

/** How a match stands. */
export type MatchInfo<M extends AnyManifest = AnyManifest> = {
  /** A random name, which tells the matches of all hosts apart. */
  id: string;
  /** The seed that the game was created with. */
  seed: number;
  /** The game's tick after the last step. */
  tick: number;
  /** The teams that take part. */
  teams: Array<TeamOf<M>>;
  /** If it has any. */
  alliances?: Record<string, TeamOf<M>[]>;
  /** The merged match options, if any were given. */
  options?: MatchOptionsOf<M>;
  /** Whether every team's outcome is final. */
  over: boolean;
  /** Whether it was stopped for good with no outcome. */
  halted: boolean;
  /** Whether it waits to be started. */
  held: boolean;
  /** Whether it has no end. */
  persistent: boolean;
  /** Whether one owner has played on two teams that are not allied. */
  sameOwnerOpposed: boolean;
  /** What keeps its results off the records, as the teams now stand. */
  uncounted: Array<Uncounted<M>>;
  /** The teams' and the spectator's tokens. Only a live match has them. */
  tokens?: MatchTokens<M>;
};

/** The tokens that every live match starts with. */
export type MatchTokens<M extends AnyManifest = AnyManifest> = {
  /** Each makes its holder the owner of all the team's seats. */
  teams: ByTeam<M, string>;
  /** Its holder may only watch. */
  spectator: string;
};

/** A seat in a result. */
export type NamedSeat<M extends AnyManifest = AnyManifest> = {
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

/** What a seat sees. */
export type Observed<M extends AnyManifest = AnyManifest> = {
  /** A value of `manifest.observation`. */
  observation: ObservationOf<M>;
  /** For an agent: what its owner has told it since it last looked. */
  messages?: Array<OwnerMessage>;
};

/** A match that has been disposed. */
export type PastMatch<M extends AnyManifest = AnyManifest> = {
  /** The match's id. */
  id: string;
  /** The manifest's `id`. */
  game: string;
  /** In milliseconds since the Unix epoch. */
  disposedAt: number;
  /** The size of its replay as it is stored; 0 if that was not kept. */
  replayBytes: number;
  /** The manifest's `version` at the time. */
  gameVersion: string;
  /** The seed that the game was created with. */
  seed: number;
  /** The merged match options, if any were given. */
  options?: MatchOptionsOf<M>;
  /** The game's last tick. */
  ticks: number;
  /** The teams that took part. */
  teams: TeamOf<M>[];
  /** The teams of each alliance, if it had any. */
  alliances?: Record<string, TeamOf<M>[]>;
  /** How each team stood at the end. */
  outcomes: ByTeam<M, Outcome>;
  /** Each team's rank, from 1. */
  ranks?: ByTeam<M, number>;
  /** In milliseconds since the Unix epoch. */
  createdAt: number;
  /** Whether every team's outcome was final. */
  over: boolean;
  /** Whether one owner played on two teams that were not allied. */
  sameOwnerOpposed: boolean;
  /** What kept its results off the records. */
  uncounted?: Array<PastUncounted<M>>;
  /** Its seats at the end. */
  seats: Array<PastSeat<M>>;
};

/** A seat at the end of a past match. */
export type PastSeat<M extends AnyManifest = AnyManifest> = {
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
  /** Who drove it. */
  controller: Controller;
  /** Whom it belonged to. */
  owner?: string;
  /** The commander that it was assigned to. */
  commander?: CommanderRef;
  /** The version of its policy; 0 for one from the pool. */
  policyVersion?: number;
  /** The pool entry that played it. */
  poolPolicy?: string;
};

/** Why a past match counted for nobody; with `MostlyBot`, why it did not count for that seat's commander. */
export type PastUncounted<M extends AnyManifest = AnyManifest> = {
  /** The team of the seat concerned. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
  /** When it first happened. */
  tick: number;
  /** What happened. */
  reason: UncountedReason;
};

/** A match that waits for absent agents. */
export type Paused<M extends AnyManifest = AnyManifest> = {
  /** The game's tick. */
  tick: number;
  /** When the first of the pauses began. */
  since: number;
  /** The seats that it waits for. */
  seats: Array<PausedSeat<M>>;
};

/** A seat that pauses the match. */
export type PausedSeat<M extends AnyManifest = AnyManifest> = {
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
  /** Why it pauses the match. */
  reason: PauseReason;
  /** The game's tick. */
  tick: number;
  /** When it began. */
  since: number;
  /** When it runs out, if the manifest sets a limit. */
  until?: number;
};

/** How a playback stands. */
export type PlaybackState<M extends AnyManifest = AnyManifest> = {
  /** The game's tick. */
  tick: number;
  /** The replay's last tick. */
  ticks: number;
  /** How each team stands. */
  outcomes: ByTeam<M, Outcome>;
  /** The seats that were pausing the match. */
  paused: Array<NamedSeat<M>>;
  /** Each team's board, if the manifest declares signals. */
  signals?: ByTeam<M, unknown>;
};

/** One saved policy of a commander. */
export type PolicyVersion<M extends AnyManifest = AnyManifest> = {
  /** Counts the commander's deploys, from 1. */
  version: number;
  /** A version without a role is kept, and never run. */
  role: RoleOf<M> | null;
  /** The code's format. */
  runtime: PolicyRuntime;
  /** Stands for the game that it was saved for. */
  surfaceHash: string;
  /** The SHA-256 of its code. */
  artifactHash: string;
  /** The size of its code. */
  bytes: number;
  /** When it was saved, in milliseconds since the Unix epoch. */
  createdAt: number;
};

/** A published policy, with nothing of who published it. */
export type PoolEntry<M extends AnyManifest = AnyManifest> = {
  /** Its name in calls. */
  id: string;
  /** The manifest's `id`. */
  game: string;
  /** The role that it plays. */
  role: RoleOf<M>;
  /** The code's format. */
  runtime: PolicyRuntime;
  /** Stands for the game that it was saved for. */
  surfaceHash: string;
  /** When it was published, in milliseconds since the Unix epoch. */
  createdAt: number;
  /** How often it has been picked. */
  drafts: number;
  /** Matches won. */
  wins: number;
  /** Matches lost. */
  losses: number;
  /** Matches drawn. */
  draws: number;
};

/** A published policy, as the game's operator sees it. */
export type PoolEntryDetails<M extends AnyManifest = AnyManifest> = {
  /** Whose quota it counts against. */
  publisher: Publisher;
  /** Whether it is kept from new seats. */
  disabled: boolean;
  /** Its name in calls. */
  id: string;
  /** The manifest's `id`. */
  game: string;
  /** The role that it plays. */
  role: RoleOf<M>;
  /** The code's format. */
  runtime: PolicyRuntime;
  /** Stands for the game that it was saved for. */
  surfaceHash: string;
  /** When it was published, in milliseconds since the Unix epoch. */
  createdAt: number;
  /** How often it has been picked. */
  drafts: number;
  /** Matches won. */
  wins: number;
  /** Matches lost. */
  losses: number;
  /** Matches drawn. */
  draws: number;
};

/** A practice game that was played. */
export type PracticePlayed<M extends AnyManifest = AnyManifest> = {
  ok: true;
  /** How the policy's team stands. */
  outcome: Outcome;
  /** The game's last tick. */
  ticks: number;
  /** A value of `manifest.report`. */
  report: ReportOf<M>;
};

/** A practice run in the lobby. */
export type PracticeRecord<M extends AnyManifest = AnyManifest> = {
  /** When it ended, in milliseconds since the Unix epoch. */
  at: number;
  /** The role that the policy played. */
  role: RoleOf<M>;
  /** The level of the other teams' bots. */
  opponent: OpponentOf<M>;
  /** The level of the own team's bots. */
  allies: OpponentOf<M>;
  /** The game's last tick. */
  ticks: number;
  /** The seed that the game was created with. */
  seed: number;
  /** The version that played; 0 for code that came with the request. */
  version: number;
  /** How the policy's team stood at the end. */
  outcome: Outcome;
  /** A value of `manifest.report`. */
  report: ReportOf<M>;
};

export type PracticeRequest<M extends AnyManifest = AnyManifest> = {
  opponent: OpponentOf<M>;
  ticks: number;
  seed?: number;
  /** The level of the own and allied seats. The default is `opponent`. */
  allies?: OpponentOf<M>;
  /** The default is the seat's policy. */
  artifact?: PolicyArtifact;
  /** Laid over the host's defaults. The default is the live match's options. */
  options?: MatchOptionsOf<M>;
  /** Adds a `profile` to the result. */
  profile?: boolean;
  /** Logs of earlier ticks are not kept for `review`. */
  keepLogsFrom?: number;
};

/** How a practice run ended. */
export type PracticeResult<M extends AnyManifest = AnyManifest> = {
  /** With the same request, this seed gives the same game. */
  seed: number;
  /** What `review` calls the game. The game's own runs have none. */
  run?: string;
  /** How the policy did. */
  policy: PolicyStats;
  /** Where its time went, if that was asked for and it loaded. */
  profile?: Profile;
  /** How long the run took. */
  wallMs: number;
} & (PracticePlayed<M> | PracticeFailure);

/** How a commander's last match in a role ended. The names are as they were stored. */
export type PreviousMatch<M extends AnyManifest = AnyManifest> = {
  /** The match's id. */
  match: string;
  /** The team that it played for. */
  team: TeamOf<M>;
  /** The role that it played. */
  role: RoleOf<M>;
  /** The last tick; `null` after a crash of the host. */
  tick: number | null;
  /** When it ended, in milliseconds since the Unix epoch. */
  at: number;
};

/** Whether one assigned seat is ready. */
export type Readiness<M extends AnyManifest = AnyManifest> = {
  /** Who holds it. */
  owner: string;
  /** Who drives it. */
  kind: Controller;
  /** Whether its state says so. */
  ready: boolean;
  /** How far it is from that. */
  state: ReadinessState;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

/** How a held match stands. */
export type ReadyCheck<M extends AnyManifest = AnyManifest> = {
  /** `undefined` while only the game can start the match. */
  deadline?: number;
  /** One for each assigned seat. */
  seats: Array<Readiness<M>>;
};

/** How a commander's last match in a role ended. After a crash of the host, `tick` is `null`. */
export type Receipt<M extends AnyManifest = AnyManifest> = PreviousMatch<M> &
  (
    | { disposition: 'final'; outcome: Exclude<Outcome, 'running'> }
    | { disposition: 'interrupted'; outcome: 'unknown' }
  );

/** One game of a series, played again. */
export type ReplayedGameData<M extends AnyManifest = AnyManifest> = {
  /** Each seat whose policy loaded. A pool entry has no logs and no messages. */
  policies: Array<ReplayedPolicy<M>>;
  /** It can be played back like that of any match. */
  replay: unknown;
  /** From 0. With the same request, it names the same game. */
  number: number;
  /** The seed that the game was created with. */
  seed: number;
  /** The name of its scenario, if the request has any. */
  scenario?: string;
  /** The game's last tick. */
  ticks: number;
  /** It is false if the game was stopped at `maxTicks`. */
  finished: boolean;
  /** In the order of the teams, or of the alliances. */
  sides: Array<SideRecord>;
  /** What the game's recorder gave. */
  metrics: { match: Record<string, number>; sides: Record<string, Record<string, number>> };
};

/** How one policy ran in a game. */
export type ReplayedPolicy<M extends AnyManifest = AnyManifest> = {
  /** Its entrant's name. */
  entrant: string;
  /** With its last logs. */
  stats: PolicyStats;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

export type Reservation<M extends AnyManifest = AnyManifest> = {
  team: TeamOf<M>;
  /** A value of `manifest.lobby`. */
  match?: Record<string, unknown>;
  start: LobbyStart;
};

/** A seat that a commander has been promised. */
export type ReservationStatus<M extends AnyManifest = AnyManifest> = {
  /** Whether its agent has said that it is ready. */
  ready: boolean;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

/** A stale policy that was probed again. */
export type Revalidated<M extends AnyManifest = AnyManifest> = {
  /** The role that it plays. */
  role: RoleOf<M>;
  /** Whether it passed, and so is no longer stale. */
  ok: boolean;
  /** Why it failed. That of a pool entry has no message. */
  error?: PolicyError;
} & (
  | {
      /** The commander's owner. */
      owner: string;
      /** The commander's id. */
      id: string;
      /** The version's number. */
      version: number;
    }
  | {
      /** The entry's id. */
      policyId: string;
    }
);

/** Some ticks of one game. */
export type Review<M extends AnyManifest = AnyManifest> = {
  /** The practice run, or the match. */
  run: string;
  /** The game's last tick. */
  ticks: number;
  /** One for each tick of the window that has anything to show. */
  rows: Array<ReviewRow<M>>;
  /** The window did not fit. This is the `from` with which to read on. */
  nextFrom?: number;
  /** The policy logged too much, so the logs of these ticks were not kept. */
  logsDropped?: TickRange;
  /** The same for its errors. */
  errorsDropped?: TickRange;
  /** The same for its intents that did not reach the game. */
  refusalsDropped?: TickRange;
};

/** One tick. */
export type ReviewRow<M extends AnyManifest = AnyManifest> = {
  /** The game's tick. */
  tick: number;
  /** What happened since the tick before. */
  events?: EventOf<M>[];
  /**
   * What the policy was given: in a tick with several calls, the first that failed, or else the first.
   * Without a call, it is what the seat saw before it acted.
   */
  observation?: Partial<ObservationOf<M>>;
  /** What the policy logged. */
  logs?: Array<string>;
  /** The policy's failures and unhandled rejections. */
  errors?: Array<PolicyError>;
  /** In their order. Of those that did not reach the game, it has only the policy's. */
  intents?: Array<ReviewedIntent<M>>;
};

/** An intent, and what became of it. */
export type ReviewedIntent<M extends AnyManifest = AnyManifest> = {
  /** As it was sent. Of a long one that was refused, it is the start of the JSON, as a string. */
  intent: unknown;
  /** Who sent it. The policy's intents and all signals have none. */
  source?: IntentSource;
  /** An `Ack`(crate::host::Ack). */
  ack: Ack<M>;
};

/** An agent's latest proposal in one role. */
export type RoleApproval<M extends AnyManifest = AnyManifest> = {
  /** The role. */
  role: RoleOf<M>;
  /** The proposal, and what has become of it. */
  approval: Approval;
};

/** Who plays one role of an entrant. Give one kind. */
export type RolePlayer<M extends AnyManifest = AnyManifest> = {
  artifact?: PolicyArtifact;
  bot?: OpponentOf<M>;
  commander?: CommanderAddress;
  /** With `commander`. The default is its active version. */
  version?: number;
  /** An entry of the pool. */
  policyId?: string;
};

export type Scenario<M extends AnyManifest = AnyManifest> = {
  name: string;
  /** Laid over the host's `matchOptions`. */
  options?: MatchOptionsOf<M>;
};

/** Who drives a seat, and how. */
export type SeatRow<M extends AnyManifest = AnyManifest> = {
  /** Who drives it. */
  controller: Controller;
  /** Its owner's standing instructions. */
  mandate: MandateOf<M>;
  /** What its agent may do. */
  scopes: Array<Scope>;
  /** Whether its agent is present. */
  agentActive: boolean;
  /** The version of its policy; 0 for one from the pool. */
  policyVersion?: number;
  /** The pool entry that plays it. */
  poolPolicy?: string;
  /** The commander that it was assigned to. */
  commander?: CommanderRef;
  /** While it pauses the match. */
  pause?: SeatPause;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

/** A seat with its policy's stats. */
export type SeatStatus<M extends AnyManifest = AnyManifest> = {
  /** `null` if it has no policy, no approval and no failed deploy. */
  policy: PolicyStatus | null;
  /** Who drives it. */
  controller: Controller;
  /** Its owner's standing instructions. */
  mandate: MandateOf<M>;
  /** What its agent may do. */
  scopes: Array<Scope>;
  /** Whether its agent is present. */
  agentActive: boolean;
  /** The version of its policy; 0 for one from the pool. */
  policyVersion?: number;
  /** The pool entry that plays it. */
  poolPolicy?: string;
  /** The commander that it was assigned to. */
  commander?: CommanderRef;
  /** While it pauses the match. */
  pause?: SeatPause;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

/** A seat that a turn-based game waits for. */
export type SeatToMove<M extends AnyManifest = AnyManifest> = {
  /** Whether its human or its agent has to make the move. */
  byHand: boolean;
  /** When it loses the move on the host's clock, if there is a limit. */
  deadline?: number;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

/** A plan that was taken. */
export type SequenceAccepted<M extends AnyManifest = AnyManifest> = {
  ok: true;
  /** Tells it from the seat's other plans. */
  id: number;
  /** For each step, the checks of its intents that need no game. */
  acks: Array<Array<Ack<M>>>;
};

/** A plan that was not taken. */
export type SequenceRefused<M extends AnyManifest = AnyManifest> = {
  ok: false;
  /** Why. */
  code: SequenceRefusal;
  /** For each step, the checks of its intents that need no game. */
  acks: Array<Array<Ack<M>>>;
};

export type SequenceRequest<M extends AnyManifest = AnyManifest> = {
  /** No steps clears the plan. */
  steps: readonly SequenceStep<M>[];
  cancelOn?: readonly EventOf<M>['kind'][];
};

/** Whether a plan was taken. */
export type SequenceResult<M extends AnyManifest = AnyManifest> =
  | SequenceAccepted<M>
  | (SequenceRefused<M> & Partial<InvalidDetail>);

export type SequenceStep<M extends AnyManifest = AnyManifest> = {
  /** Ticks from now. */
  in: number;
  intents: readonly IntentOf<M>[];
};

export type SeriesRequest<M extends AnyManifest = AnyManifest> = {
  /** 2 to 64, or from 1 if the game has one side. */
  entrants: readonly Entrant<M>[];
  /**
   * In all. It is rounded up, so that every entrant plays every side and scenario equally
   * often.
   */
  games: number;
  /** It decides the seeds of all games. The default is 1. */
  seed?: number;
  /** Laid over the host's `matchOptions`. Give this or `scenarios`. */
  options?: MatchOptionsOf<M>;
  scenarios?: readonly Scenario<M>[];
  teams?: readonly TeamOf<M>[];
  /** Each is one side. Without them, each team is. */
  alliances?: Readonly<Record<string, readonly TeamOf<M>[]>>;
  /** The bots in the roles that an entrant leaves open. The default is the second strongest. */
  allies?: OpponentOf<M>;
  /** The teams that still play then draw. The default is 100,000. */
  maxTicks?: number;
  /**
   * Counted work for each policy call, with which every machine gives the same result. The
   * default is the host's.
   */
  fuel?: number;
  /** Stops as soon as it is clear how the second of two entrants compares with the first. */
  compare?: boolean | CompareOptions;
};

export type SettingsChange<M extends AnyManifest = AnyManifest> = {
  /** What the commander's agent may do. */
  scopes?: readonly Scope[];
  /** Its members are laid over the old ones. */
  mandate?: Partial<MandateOf<M>>;
  /** The level of the built-in bot that stands in for the commander. */
  botLevel?: OpponentOf<M>;
};

/** How every team finished. */
export type Standings<M extends AnyManifest = AnyManifest> = {
  /** Each is final. */
  outcomes: ByTeam<M, Exclude<Outcome, 'running'>>;
  /** From 1, as in 1, 2, 2, 4. Allies share theirs. */
  ranks: ByTeam<M, number>;
};

/** The code of a version that a commander keeps. */
export type StoredSource<M extends AnyManifest = AnyManifest> = {
  /** The version's number. */
  version: number;
  /** A version without a role is kept, and never run. */
  role: RoleOf<M> | null;
  /** The code's format. */
  runtime: PolicyRuntime;
  /** JS source with its includes in place, or a wasm module in base64. */
  code: string;
  /** Stands for the game that it was saved for. */
  surfaceHash: string;
  /** The SHA-256 of its code. */
  artifactHash: string;
};

/** Why a match counts for nobody; with `mostly_bot`, why it does not count for that seat's commander. */
export type Uncounted<M extends AnyManifest = AnyManifest> = {
  /** When it first happened. */
  tick: number;
  /** What happened. */
  reason: UncountedReason;
  /** Its team. */
  team: TeamOf<M>;
  /** Its role. */
  role: RoleOf<M>;
};

export type WaitRequest<M extends AnyManifest = AnyManifest> = {
  seconds: number;
  until?: readonly EventOf<M>['kind'][];
};

/** How a wait in a match ended. */
export type WaitResult<M extends AnyManifest = AnyManifest> = {
  phase: 'match';
  /** The game's tick. */
  tick: number;
  /** How the seat's team stands. */
  outcome: Outcome;
  /** Those since the caller's last wait or observation, oldest first. It holds at most 100. */
  events: EventOf<M>[];
  /** How many more there were. Those of the awaited kinds are the last to go, and the newest after them. */
  eventsDropped?: number;
  /** The game waits for the caller's move. */
  toMove?: true;
  /** The time that is left for that move, if the game has a clock. */
  secondsLeft?: number;
  /** Other roles of the caller's commander whose turns have begun. Each turn is named once. */
  rolesToMove?: Array<RoleOf<M>>;
  /** What the owner has told the agent. */
  messages?: Array<OwnerMessage>;
  /** The seat's `{inbox, sent}`, if that has changed since the agent last saw it. */
  signals?: SeatSignals;
  /** Why it ended early. */
  wake?: Wake;
  /** The first observation when a held match has started, or the one to move on. */
  observation?: ObservationOf<M>;
  /** Says that the match has started. */
  instruction?: string;
};

/** One value for each of some teams. */
export type ByTeam<M extends AnyManifest, Value> = Partial<Record<TeamOf<M>, Value>>;
