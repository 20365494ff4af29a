// What an agent or an owner may ask of a seat, and what they get.

import type { InvalidDetail } from '../addon/errors.js';
import type { MandateOf, Outcome } from '../game/types.js';
import type { SeatSignals, SignalCode } from '../manifest/signals.js';
import type {
  AnyManifest,
  DetailRequest,
  EventOf,
  GameErrorOf,
  IntentOf,
  MatchOptionsOf,
  ObservationOf,
  OpponentOf,
  PolicyRuntime,
  ReportOf,
  RoleOf,
  TeamOf,
} from '../manifest/types.js';
import type { PolicyError } from '../sandbox/types.js';

export type {
  PolicyCallResult,
  PolicyError,
  PolicyErrorCode,
  PolicyInstance,
} from '../sandbox/types.js';

/** What an owner can allow an agent. Reads need none. */
export const SCOPES = ['act', 'policy', 'practice', 'publish', 'say'] as const;
export type Scope = (typeof SCOPES)[number];

/** One seat, for its owner or its agent. Each call rejects with a `PlayerThreeError`. */
export interface SeatControl<M extends AnyManifest = AnyManifest> {
  /** The rules, the seat and the first steps. */
  briefing(): Promise<Briefing<M>>;
  /** One page of a topic that the briefing lists. */
  briefing(topic: string, page?: number): Promise<TopicPage>;
  /** Part of a file of a skill that the briefing lists. */
  skill(name: string, path: string, offset?: number): Promise<SkillPage>;
  /**
   * What the seat sees, with the events after tick `since`. An agent gets its unread messages
   * beside it.
   */
  observe(since?: number, detail?: DetailRequest): Promise<Observed<M> | LobbyState<M>>;
  /** Submits at most 64 intents, which reach the game at once. */
  act(intents: readonly IntentOf<M>[]): Promise<Ack<M>[]>;
  /** Plans intents for later ticks, in place of any earlier plan. */
  sequence(request: SequenceRequest<M>): Promise<SequenceResult<M>>;
  /** Lets at most 60 seconds of game time pass, or until something needs attention. */
  wait(request: {
    seconds: number;
    until?: readonly EventOf<M>['kind'][];
  }): Promise<WaitResult<M> | LobbyState<M>>;
  /** Marks the agent ready for a held match to start. */
  ready(): Promise<LobbyState<M> | { phase: 'match'; you: { ready: true } }>;
  /**
   * Loads a policy, probes it once, and installs a fresh instance. It plays from the next round if
   * the seat's controller is `agent` or `policy`. A failure leaves the running policy in place.
   */
  policyDeploy(artifact: PolicyArtifact): Promise<DeployResult>;
  /** `null` if the seat has no policy, no approval and no failed deploy. */
  policyStatus(): Promise<PolicyStatus | null>;
  /** Installs one of the last ten versions again. */
  policyRollback(version: number): Promise<DeployResult>;
  /** Plays a policy against the built-in bots, in a game of its own. */
  practice(request: PracticeRequest<M>): Promise<PracticeResult<M>>;
  /** Copies the seat's own policy into the pool. `forbidden` at the quota. */
  publish(): Promise<PublishResult>;
  /** For an agent: tells its owner something. */
  say(text: string): Promise<{ ok: true; tick: number }>;
}

export interface Briefing<M extends AnyManifest = AnyManifest> {
  controlPlane: 1;
  phase: 'lobby' | 'match';
  /** The steps to take, in order. */
  start: string[];
  game: { id: string; version: string; title: string; doc: string; tickRate: number };
  seat: { team?: TeamOf<M>; role: RoleOf<M>; roleDoc: string };
  observationScope?: { full: string[]; summary: string[] };
  teams: TeamOf<M>[];
  alliances?: Record<string, TeamOf<M>[]>;
  roles: RoleOf<M>[];
  scopes: Scope[];
  mandate: MandateOf<M>;
  /** The kinds that the role may send. */
  intents: string[];
  /** Each is `name — summary`. */
  topics: string[];
  skills: { name: string; description: string }[];
  surfaceHash: string;
}

export interface TopicPage {
  topic: string;
  page: number;
  pages: number;
  text: string;
  next?: { topic: string; page: number };
}

/** Offsets count UTF-16 units. */
export interface SkillPage {
  name: string;
  path: string;
  offset: number;
  total: number;
  text: string;
  next?: number;
}

export type Ack<M extends AnyManifest = AnyManifest> =
  | { ok: true }
  | {
      ok: false;
      code: 'game_over' | 'forbidden_role' | 'out_of_scope' | 'not_controller' | 'rate_limited';
    }
  | ({ ok: false; code: 'invalid' } & InvalidDetail)
  | { ok: false; code: 'signal'; signalCode: SignalCode }
  | { ok: false; code: 'game'; gameCode: GameErrorOf<M> | 'internal' };

export interface OwnerMessage {
  from: 'owner';
  tick: number;
  text: string;
  ping?: unknown;
}

export interface Observed<M extends AnyManifest = AnyManifest> {
  phase?: undefined;
  observation: ObservationOf<M>;
  messages?: OwnerMessage[];
}

export type Wake = 'approval' | 'owner_message' | 'signal';
export type LobbyStart = { kind: 'host' | 'ready' | 'countdown'; at?: number };

/** How a commander's last match in a role ended. After a crash of the host, `tick` is `null`. */
export type Receipt<M extends AnyManifest = AnyManifest> = {
  match: string;
  team: TeamOf<M>;
  role: RoleOf<M>;
  tick: number | null;
  at: number;
} & (
  | { disposition: 'final'; outcome: Exclude<Outcome, 'running'> }
  | { disposition: 'interrupted'; outcome: 'unknown' }
);

/** What an agent is told while its match is held, or while it has none. */
export interface LobbyState<M extends AnyManifest = AnyManifest> {
  phase: 'lobby';
  seat: { team: TeamOf<M>; role: RoleOf<M> } | null;
  /** The match's `lobby`. */
  match?: Record<string, unknown>;
  you: { ready: boolean };
  startsWhen: { kind: LobbyStart['kind'] | 'seat'; inSeconds?: number };
  instruction: string;
  previousMatch?: Receipt<M>;
  /** These two come only from `wait`. */
  messages?: OwnerMessage[];
  wake?: Wake;
}

export interface WaitResult<M extends AnyManifest = AnyManifest> {
  phase: 'match';
  tick: number;
  outcome: Outcome;
  /** The last 100 since the wait began. */
  events: EventOf<M>[];
  messages?: OwnerMessage[];
  signals?: SeatSignals;
  wake?: Wake;
  /** These two come when a held match starts. */
  observation?: ObservationOf<M>;
  instruction?: string;
}

export interface SequenceRequest<M extends AnyManifest = AnyManifest> {
  /** `in` counts ticks from now. No steps clears the plan. */
  steps: readonly { in: number; intents: readonly IntentOf<M>[] }[];
  cancelOn?: readonly EventOf<M>['kind'][];
}

export type SequenceResult<M extends AnyManifest = AnyManifest> = { acks: Ack<M>[][] } & (
  | { ok: true; id: number }
  | ({
      ok: false;
      code: 'invalid' | 'out_of_scope' | 'game_over' | 'not_controller';
    } & Partial<InvalidDetail>)
);

export interface PolicyArtifact {
  runtime: PolicyRuntime;
  /** JS source; or a wasm module, as bytes or in base64. */
  code: string | Uint8Array;
  /** JS files of the manifest's skills to put before `code`, each as `<skill>/<path>`. */
  include?: readonly string[];
}

/** A supervised agent gets `approval`: nothing has happened yet. */
export type DeployResult =
  | { ok: true; version: number; probe: PolicyStats }
  | { ok: false; error: PolicyError; approval?: undefined }
  | { ok: false; approval: Omit<Approval, 'status'>; error?: undefined };

export type PublishResult =
  | { policyId: string; approval?: undefined }
  | { ok: false; approval: Omit<Approval, 'status'>; policyId?: undefined };

export interface PolicyStats {
  version: number;
  runtime: PolicyRuntime;
  calls: number;
  successfulCalls: number;
  consecutiveFailures: number;
  timeouts: number;
  /** Failures other than timeouts. */
  errors: number;
  /** Wall time, which includes waiting for a core. */
  meanMs: number;
  maxMs: number;
  /** CPU time, which is what `msPerCall` limits. */
  meanCpuMs: number;
  maxCpuMs: number;
  /** The most fuel that a call used, on a host with fuel. */
  maxFuel?: number;
  intentsEmitted: number;
  /** By ack code, `game:<code>`, `signal:<code>` or `too_many`. */
  intentsRejected: { code: string; count: number }[];
  lastInvalid?: InvalidDetail;
  lastError?: PolicyError;
  /** The last `maxLogLines` lines. */
  logs: string[];
  /** The policy has used up its restarts, and is not called again. */
  spent?: true;
  /** It is spent, and the built-in bot plays in its place. */
  replacedByBot?: true;
}

export interface Approval {
  id: string;
  kind: 'policyDeploy' | 'policyRollback' | 'publish';
  version: number;
  status: 'pending' | 'approved' | 'rejected' | 'failed';
}

export type PolicyStatus = (PolicyStats | { version: null }) & {
  approval?: Approval;
  activationError?: ActivationError;
};
export type ActivationError = 'stale_policy' | 'policy_failed' | 'needs_role_deploy';

export interface PracticeRequest<M extends AnyManifest = AnyManifest> {
  opponent: OpponentOf<M>;
  ticks: number;
  seed?: number;
  /** The level of the own and allied seats. The default is `opponent`. */
  allies?: OpponentOf<M>;
  /** The default is the seat's policy. */
  artifact?: PolicyArtifact;
  /** Laid over the host's defaults. The default is the live match's options. */
  options?: MatchOptionsOf<M>;
}

export type PracticeResult<M extends AnyManifest = AnyManifest> = {
  policy: PolicyStats;
  wallMs: number;
} & (
  | { ok: true; outcome: Outcome; ticks: number; report: ReportOf<M> }
  | { ok: false; code: 'policy' | 'guard' }
);
