// What an agent or an owner may ask of a seat, and what they get.

import type {
  Ack,
  Briefing,
  LobbyState,
  PracticeResult,
  SequenceRequest,
  SequenceResult,
  WaitResult,
} from '../generated/game-types.js';
import type * as game from '../generated/game-types.js';
import type { PolicyStatus, SkillPage, TopicPage } from '../generated/types.js';
import type * as core from '../generated/types.js';
import type { AnyManifest, DetailRequest, IntentOf } from '../manifest/types.js';
import type { PolicyArtifact, PolicyModules, PolicySource } from '../sandbox/artifact.js';

export { SCOPES } from '../generated/control-constants.js';
export type {
  Ack,
  Briefing,
  LobbyState,
  PracticeResult,
  Receipt,
  Review,
  ReviewRow,
  SequenceRequest,
  SequenceResult,
  WaitResult,
} from '../generated/game-types.js';
export type {
  ActivationError,
  Approval,
  ComparisonResult,
  LadderStatus,
  LobbyStart,
  OwnerMessage,
  PolicyStats,
  PolicyStatus,
  Profile,
  ReviewRequest,
  Scope,
  SkillPage,
  TopicPage,
  Wake,
} from '../generated/types.js';

export type {
  PolicyCallResult,
  PolicyError,
  PolicyErrorCode,
  PolicyInstance,
} from '../sandbox/types.js';

/** One seat, for its owner or its agent. Each call rejects with a `PlayerThreeError`. */
export interface SeatControl<M extends AnyManifest = AnyManifest> {
  /** The rules, the seat and the first steps. */
  briefing(): Promise<Briefing<M>>;
  /** One page of a topic that the briefing lists. */
  briefing(topic: string, page?: number, options?: SampleOption): Promise<TopicPage>;
  /** Part of a file of a skill that the briefing lists. */
  skill(name: string, path: string, offset?: number): Promise<SkillPage>;
  /**
   * What the seat sees, with the events after tick `since`. An agent gets its unread messages
   * beside it.
   */
  observe(
    since?: number,
    detail?: DetailRequest,
    options?: SampleOption,
  ): Promise<Observed<M> | LobbyState<M>>;
  /** Submits at most 64 intents, which reach the game at once. */
  act(intents: readonly IntentOf<M>[]): Promise<Ack<M>[]>;
  /** Plans intents for later ticks, in place of any earlier plan. */
  sequence(request: SequenceRequest<M>): Promise<SequenceResult<M>>;
  /** Lets at most 60 seconds of game time pass, or until something needs attention. */
  wait(request: game.WaitRequest<M>): Promise<WaitResult<M> | LobbyState<M>>;
  /** Marks the agent ready for a held match to start. */
  ready(): Promise<LobbyState<M> | (core.MatchStarted & { you: { ready: true } })>;
  /**
   * Builds and loads a policy, probes it once, and installs a fresh instance. It plays from the next round if
   * the seat's controller is `agent` or `policy`. A failure leaves the running policy in place.
   */
  policyDeploy(artifact: PolicySource): Promise<DeployResult>;
  /** `null` if the seat has no policy, no approval and no failed deploy. */
  policyStatus(): Promise<PolicyStatus | null>;
  /** Installs one of the last ten versions again. */
  policyRollback(version: number): Promise<DeployResult>;
  /** Plays many games against one baseline, until it is clear which of the two is better. */
  practice(request: ComparisonRequest<M>): Promise<core.ComparisonResult>;
  /** Plays a policy against the built-in bots, in a game of its own. */
  practice(request: PracticeRequest<M>): Promise<PracticeResult<M>>;
  /** Some ticks of one of the seat's last practice runs, or of a finished match. */
  review(request?: core.ReviewRequest): Promise<game.Review<M>>;
  /** Copies the seat's own policy into the pool. `forbidden` at the quota. */
  publish(): Promise<PublishResult>;
  /** The ranks of the owner's pool entries for this role, and the last matches of one. */
  ladder(request?: core.LadderRequest): Promise<core.LadderStatus>;
  /** Deletes one of the owner's entries from the pool and the ladder. */
  withdraw(policyId: string): Promise<core.Withdrawn>;
  /** For an agent: tells its owner something. */
  say(text: string): Promise<core.SayResult>;
}

/** What a seat sees. It has no `phase`, which tells it from a `LobbyState`. */
export type Observed<M extends AnyManifest = AnyManifest> = game.Observed<M> & {
  phase?: undefined;
};

export type { PolicyArtifact, PolicyModules, PolicySource };

export interface SampleOption {
  /** Ask of the start of a throwaway game, which works in the lobby too. */
  sample?: boolean;
}

/** A supervised agent gets `approval`: nothing has happened yet. */
export type DeployResult =
  | core.Deployed
  | (core.PolicyFailure & { approval?: undefined })
  | (core.AwaitingApproval & { error?: undefined });

export type PublishResult =
  | (core.Published & { approval?: undefined })
  | (core.AwaitingApproval & { policyId?: undefined });

export interface ComparisonRequest<M extends AnyManifest = AnyManifest> extends Omit<
  game.ComparisonRequest<M>,
  'artifact'
> {
  /** The default is the seat's policy. */
  artifact?: PolicySource;
}

export interface PracticeRequest<M extends AnyManifest = AnyManifest> extends Omit<
  game.PracticeRequest<M>,
  'artifact'
> {
  /** The default is the seat's policy. */
  artifact?: PolicySource;
}
