// Generated from the Rust by `make node-types`. Do not edit.

/** Why a seat does not have the policy that it should. */
export type ActivationError = 'stale_policy' | 'policy_failed' | 'needs_role_deploy';

/** A supervised agent's latest proposal. */
export type Approval = {
  /** What has become of it. */
  status: ApprovalStatus;
  /** What the owner's decision names. */
  id: string;
  /** What the agent asked for. */
  kind: ChangeKind;
  /** The next number for a deploy, otherwise the version concerned. */
  version: number;
};

/** What has become of a proposal. */
export type ApprovalStatus = 'pending' | 'approved' | 'rejected' | 'failed';

/** Whether the agent's changes of policy need the owner's approval. */
export type Autonomy = 'autonomous' | 'supervised';

/** A change that the owner has yet to decide on. */
export type AwaitingApproval = {
  ok: false;
  /** What the owner is asked. */
  approval: Proposal;
};

export type BriefedGame = {
  id: string;
  version: string;
  title: string;
  doc?: string;
  /** Only a real-time game has it. */
  tickRate?: number;
  /** Only a turn-based game has it. */
  turns?: BriefedTurns;
};

/** The sections of the observation that the role sees in full, and those that are summarised. */
export type BriefedSections = { full: Array<string>; summary: Array<string> };

export type BriefedSkill = { name: string; description: string };

export type BriefedTurns = {
  /** Absent if a move has no time limit. */
  secondsPerMove?: number;
};

/** What the build step has made. */
export type BuiltArtifact = {
  ok: true;
  runtime: PolicyRuntime;
  /** A script, or a wasm module in base64. */
  code: string;
  /** The way back to the author's files. A script that was left as it is has none. */
  sourceMap?: string;
  /** The SHA-256 of the script or the module. */
  artifactHash: string;
};

export type CallMessage = {
  role: string;
  method: Method;
  args?: object;
};

/** A change of policy that an agent or an owner can ask for. */
export type ChangeKind = 'policyDeploy' | 'policyRollback' | 'publish';

/** One message between an owner and their commanders. */
export type ChatEntry = CommanderSaid | OwnerSaid;

/** For `handleMessage`. An agent may send only `call` and `stream`. */
export type ClientMessage = { seq: number } & (
  | ({ op: 'call' } & CallMessage)
  | ({ op: 'stream' } & StreamMessage)
  | ({ op: 'mandate' } & MandateMessage)
  | ({ op: 'scopes' } & ScopesMessage)
  | ({ op: 'controller' } & ControllerMessage)
  | ({ op: 'resolveApproval' } & ResolveApprovalMessage)
  | ({ op: 'mint' } & MintMessage)
  | ({ op: 'tell' } & TellMessage)
);

export type CommanderAddress = {
  owner: string;
  id: string;
};

export type CommanderChoice = {
  id: string;
};

/** The kind of seat that a commander takes. */
export type CommanderKind = 'agent' | 'policy';

/** What an owner says that a commander runs on. Nothing checks it. */
export type CommanderMetadata = {
  /** The model's name. */
  model?: string;
  /** Who serves the model. */
  provider?: string;
  /** The version of the program around the model. */
  scaffoldVersion?: string;
};

/** Names one of an owner's commanders. */
export type CommanderRef = {
  /** The commander's id. */
  id: string;
};

/** What a commander's agent has said. */
export type CommanderSaid = {
  from: 'agent';
  /** The commander's id. */
  commander: string;
  /** In milliseconds since the Unix epoch. */
  at: number;
  /** The role that the agent spoke as. */
  role: string;
  /** When it spoke; 0 in the lobby. */
  tick: number;
  /** What it said. */
  text: string;
};

export type CompareOptions = {
  /** Scores within this of a half count as equal, from 0 to 0.25. The default is 0.05. */
  margin?: number;
};

/** How the second entrant compares with the first. */
export type Comparison = {
  /** At most 5% of comparisons of equal entrants say `better` or `worse`. */
  verdict: Verdict;
  /** Whose results these are. */
  entrant: string;
  /** The other. */
  opponent: string;
  /** For the score. */
  interval: Interval;
  /** All three together. */
  games: number;
  /** Games won. */
  wins: number;
  /** Games lost. */
  losses: number;
  /** Games drawn. */
  draws: number;
  /** The mean of 1 for a win and a half for a draw; 0 without games. */
  score: number;
};

/** How a policy compares with its baseline. It has nothing of the baseline's code, logs or errors. */
export type ComparisonResult = {
  ok: true;
  /** At most 5% of comparisons of equal policies say `better` or `worse`. */
  verdict: Verdict;
  /** For the score. */
  interval: Interval;
  /** How many games were stopped at `ticks`, and so drawn. */
  unfinished: number;
  /** It was stopped by the limit on its wall time. */
  outOfTime: boolean;
  /** With the same request, this seed gives the same games. */
  seed: number;
  /** How the policy ran. */
  policy: PolicyTotals;
  /** What `review` calls the first game that the policy lost. */
  run?: string;
  /** How long it took. */
  wallMs: number;
  /** All three together. */
  games: number;
  /** Games won. */
  wins: number;
  /** Games lost. */
  losses: number;
  /** Games drawn. */
  draws: number;
  /** The mean of 1 for a win and a half for a draw; 0 without games. */
  score: number;
};

/** A player's answer to whether their agent may play. */
export type Consent = {
  /** The answer. */
  allowed: boolean;
  /** `undefined` if its token has ended since. */
  agent?: ConsentingAgent;
};

/** When a player is asked whether their agent may play. */
export type ConsentRule = 'ask' | 'require' | 'never';

/** The agent that a player was asked about. */
export type ConsentingAgent =
  | {
      kind: 'seat';
      /** The match's id. */
      match: string;
      /** Its team. */
      team: string;
      /** Its role. */
      role: string;
    }
  | {
      kind: 'commander';
      /** The commander's owner. */
      owner: string;
      /** The commander's id. */
      id: string;
      /** The roles that it commands. */
      roles: Array<string>;
    };

/** Who drives a seat. */
export type Controller = 'human' | 'agent' | 'policy' | 'bot' | 'none';

export type ControllerMessage = {
  role: string;
  controller: Controller;
};

/** A policy that is now installed. */
export type Deployed = {
  ok: true;
  /** Counts the deploys of the seat or of its commander, from 1. */
  version: number;
  /** The record of the probe's one call. */
  probe: PolicyStats;
};

/** The first place at which two runs of one match differ. */
export type Divergence = {
  /** The game's tick. */
  tick: number;
  /** Into `{intents, debugView, <team>: {observations: {<role>: …}, view, report, outcome}}`. */
  path: Array<Segment>;
};

/** How an endpoint is reached, and what it puts up with. */
export type EndpointOptions = {
  /** Where the listener serves. Default `/mcp`. */
  path?: string;
  /**
   * The web pages that may call, such as `https://play.example`. Default none: any request with an
   * `Origin` is refused.
   */
  allowedOrigins?: readonly string[];
  /** The `Host` values accepted besides loopback: `game.example` on any port, or `game.example:8443`. */
  allowedHosts?: readonly string[];
  /** The most connections that the listener keeps. Default 4096. */
  maxConnections?: number;
  /** The most requests that one token may have open. Default 32. */
  maxRequestsPerToken?: number;
  /** How long an agent's connection may rest between requests. Default 60. */
  idleSeconds?: number;
  /** How long a new connection has to show a valid token, and a request to send its body. Default 10. */
  requestSeconds?: number;
  /** When a player is asked whether their agent may play. Default `ask`. */
  consent?: ConsentRule;
  /** With it, players can also sign in with the game's identity provider. */
  oauth?: OAuthSettings;
};

/** How one entrant has done. */
export type EntrantStanding = {
  /** The entrant's. */
  name: string;
  /** On the Elo scale, where the entrants' mean is 1500. */
  rating: number;
  /** The game's metrics of its teams. */
  metrics: { [key in string]: MetricSummary };
  /** All three together. */
  games: number;
  /** Games won. */
  wins: number;
  /** Games lost. */
  losses: number;
  /** Games drawn. */
  draws: number;
  /** The mean of 1 for a win and a half for a draw; 0 without games. */
  score: number;
  /** How often it lost because a policy did not load, or kept failing. */
  failures: number;
  /** Calls that failed, other than by running out of time. */
  errors: number;
  /** Calls that ran out of time. */
  timeouts: number;
  /** Intents that did not take effect. */
  rejections: number;
  /** The first fault of a load or a call. A pool entry's has no message and no stack. */
  firstError?: ErrorInGame;
  /** What its calls took. */
  cost: PolicyCost;
};

/** The kinds of failure. */
export type ErrorCode =
  | 'invalid'
  | 'forbidden'
  | 'busy'
  | 'mode_unavailable'
  | 'paused'
  | 'out_of_scope'
  | 'rate_limited'
  | 'bad_token'
  | 'bad_message'
  | 'approval_pending'
  | 'approval_not_found'
  | 'approval_failed'
  | 'not_in_match'
  | 'store_failed'
  | 'internal'
  | 'game_failed'
  | 'reentry'
  | 'host_error';

/** A policy's fault, in one of many games. */
export type ErrorInGame = {
  /** The game's number, from 0. */
  game: number;
  /** The kind of failure. */
  code: PolicyErrorCode;
  /** The cause. It may hold the policy's own text, so only its author should be shown it. */
  message: string;
  /** The functions that were running, the innermost first, each as `name (file:line:column)` or `name`. */
  stack?: Array<string>;
  /** For a call in a match, in practice or in a probe, the tick of its observation. */
  tick?: number;
};

/** Why a call failed. */
export type Failure = {
  /** The kind of failure. */
  code: ErrorCode;
  /** The cause, for the game's developer. */
  reason: string;
  /** For a value that failed its schema, where. */
  detail?: InvalidDetail;
};

/** One function's share of a policy's CPU time. */
export type FunctionCost = {
  /** Its name. */
  name: string;
  /** Where a JS function begins, as `file:line:column`. */
  at?: string;
  /** In its own code, and in the built-ins that it called. */
  selfMs: number;
  /** That, and in all that it called. */
  totalMs: number;
};

/** A way in which data leaves the game. */
export type GuardChannel =
  | 'observation'
  | 'view'
  | 'observer'
  | 'event'
  | 'report'
  | 'matchData'
  | 'game_error'
  | 'bot'
  | 'seat'
  | 'rank'
  | 'debug'
  | 'metrics'
  | 'checkpoint'
  | 'practice'
  | 'step';

/** How one entrant has done against another. It wins a game by ranking above that one. */
export type HeadToHead = {
  /** Whose results these are. */
  entrant: string;
  /** The other. */
  opponent: string;
  /** For the score. */
  interval: Interval;
  /** All three together. */
  games: number;
  /** Games won. */
  wins: number;
  /** Games lost. */
  losses: number;
  /** Games drawn. */
  draws: number;
  /** The mean of 1 for a win and a half for a draw; 0 without games. */
  score: number;
};

/**
 * A durable store has only the limits that you give. In memory, the defaults are 50 matches,
 * 24 hours and 64 MiB of replays.
 */
export type HistoryOptions = {
  dir?: string;
  maxMatches?: number;
  maxAgeMs?: number;
  maxBytes?: number;
};

export type HistoryQuery = {
  owner?: string;
  commander?: string;
  /** The `next` of the page before. */
  before?: string;
  /** 1 to 1,000. The default is 50. */
  limit?: number;
};

/** Who submitted an intent. The host sets it, so a game can trust it. */
export type IntentSource = 'owner' | 'agent' | 'policy' | 'bot' | 'fallback';

/** A range that holds the true score in at least 95% of runs. */
export type Interval = {
  /** From 0. */
  low: number;
  /** Up to 1. */
  high: number;
};

/** Where a value left its schema, and what belongs there. It repeats nothing of the value. */
export type InvalidDetail = {
  /** The reason. */
  schemaCode: SchemaErrorCode;
  /** The place. */
  path: Array<Segment>;
  /** The type that belongs there. */
  expected: string;
};

/** What a commander shares with its owner's other agents. */
export type Isolation = {
  /** Whether it shares no context with them, and so may play against them. */
  independentSessions: boolean;
};

/** What this host is doing for the ladder. */
export type LadderActivity = {
  /** Whether it starts new matches. */
  playing: boolean;
  /** The matches that it is playing or saving. */
  underWay: number;
  /** The matches that it has counted since its library opened. */
  counted: number;
};

/** A match of the ladder: one seed for each scenario, played from every side. */
export type LadderMatch = {
  /** A random name. */
  id: string;
  /** When it was counted, in milliseconds since the Unix epoch. */
  at: number;
  /** A series of these entries, in this order and with this seed, plays the same games. */
  seed: number;
  /** How many games it had. */
  games: number;
  /** Who played. */
  entries: Array<LadderMatchEntry>;
};

/** How one entry did in a match. */
export type LadderMatchEntry = {
  /** The entry's id. */
  policyId: string;
  /** Over all games and opponents: 1 for ranking above one, and a half for ranking level. */
  points: number;
  /** The most points win, and draw if they are shared. */
  outcome: Outcome;
  /** Whether it lost a game because its policy failed. */
  failed: boolean;
  /** The kind of its policy's first fault. */
  error?: PolicyErrorCode;
  /** Its rating afterwards. */
  rating: number;
  /** Its skill afterwards. */
  skill: number;
  /** Its uncertainty afterwards. */
  uncertainty: number;
};

/** Some of an entry's matches. */
export type LadderMatches = {
  /** Newest first. */
  matches: Array<LadderMatch>;
  /** The `before` of the next page, if there is one. */
  next: number | null;
};

export type LadderRequest = {
  /** The entry whose matches to list. The default is the owner's newest for the role. */
  policyId?: string;
  onlyLosses?: boolean;
};

/** One pool entry's place on the ladder of its role. */
export type LadderStanding = {
  /** The entry's id. */
  policyId: string;
  /** From 1. An entry that is disabled or stale has none, and does not play. */
  rank: number | null;
  /** `skill` less three times `uncertainty`, so that it rises only with evidence. It starts at 0. */
  rating: number;
  /** The estimate of its strength, from 25. */
  skill: number;
  /** The standard deviation of that, from 8.33. */
  uncertainty: number;
  /** Matches won. */
  wins: number;
  /** Matches lost. */
  losses: number;
  /** Matches drawn. */
  draws: number;
};

/** The ladder of the caller's role. */
export type LadderStatus = {
  /** How many entries have a rank. */
  size: number;
  /** The best of them. */
  top: Array<LadderStanding>;
  /** The owner's newest entries, newest first. */
  entries: Array<LadderStanding>;
  /** The entry whose `matches` these are. */
  policyId?: string;
  /** Its latest, newest first. */
  matches: Array<OwnLadderMatch>;
};

/** Part of one role's leaderboard. */
export type Leaderboard = {
  /** How many entries have a rank. */
  size: number;
  /** Best first. */
  entries: Array<LeaderboardRow>;
};

/** An entry's place, as the game sees it. */
export type LeaderboardRow = {
  /** Who published it. */
  publisher: Publisher;
  /** The entry's id. */
  policyId: string;
  /** From 1. An entry that is disabled or stale has none, and does not play. */
  rank: number | null;
  /** `skill` less three times `uncertainty`, so that it rises only with evidence. It starts at 0. */
  rating: number;
  /** The estimate of its strength, from 25. */
  skill: number;
  /** The standard deviation of that, from 8.33. */
  uncertainty: number;
  /** Matches won. */
  wins: number;
  /** Matches lost. */
  losses: number;
  /** Matches drawn. */
  draws: number;
};

/** What the agents of a held match are waiting for. */
export type LobbyStart = {
  kind: StartsWhen;
  at?: number;
};

/** An owner's standing instructions for a seat. */
export type Mandate = {
  /** Whether the agent's changes of policy need the owner's approval. */
  autonomy: Autonomy;
  /** A value of `manifest.directive`. */
  directive: Record<string, unknown>;
  /** A value of `manifest.limits`. */
  limits?: Record<string, unknown>;
  /** While the agent is away: its policy plays, the bot plays, nobody plays, or the match stops. */
  whenAbsent: WhenAbsent;
};

export type MandateMessage = {
  role: string;
  mandate: Mandate;
};

/** The answer to `ready` once the match runs. */
export type MatchStarted = {
  phase: 'match';
  /** The agent counts as ready. */
  you: You;
};

/** What a message gave. */
export type MessageData = {
  ok: true;
  /** The result of its call. */
  data: unknown;
};

/** Why a message failed. */
export type MessageError = {
  ok: false;
  /** The kind of failure. */
  code: ErrorCode;
};

/** The answer to a message. It is safe to send back, since only the code of an error is in it. */
export type MessageResult = {
  op: 'result';
  /** The message's own number. */
  seq: number;
} & (MessageData | MessageError);

/** The name of a `SeatCall`. */
export type Method =
  | 'briefing'
  | 'skill'
  | 'observe'
  | 'act'
  | 'sequence'
  | 'wait'
  | 'ready'
  | 'policyDeploy'
  | 'policyStatus'
  | 'policyRollback'
  | 'practice'
  | 'review'
  | 'publish'
  | 'ladder'
  | 'withdraw'
  | 'say';

/** One of the game's metrics, over the games that gave it. */
export type MetricSummary = {
  /** How many values there were. */
  count: number;
  /** Their mean. */
  mean: number;
  /** The lowest. */
  min: number;
  /** The highest. */
  max: number;
};

export type MintMessage = {
  role: string;
};

/** What to ask for to go on reading a topic. */
export type NextPage = {
  /** The topic's name. */
  topic: string;
  /** The page's number. */
  page: number;
};

/** Whose access tokens the endpoint takes, besides the game's own tokens. */
export type OAuthSettings = {
  /** The endpoint's URL as players enter it, such as `https://game.example/mcp`. */
  resource: string;
  /** The identity provider, exactly as its tokens have it in `iss`. */
  issuer: string;
  /** The provider's public keys: the document at its `jwks_uri`. */
  keys: { keys: readonly object[] };
  /** What a token must have in `aud`. The default is `resource`. */
  audience?: string;
  /** Clients ask for these, and a token must have them all. Default none. */
  scopes?: readonly string[];
};

/** A push of a stream that a message opened. */
export type ObservationMessage = { op: 'obs'; role: string; data: unknown };

/** It has a whole `world`, a `delta` from the frame before, or neither if nothing changed. */
export type ObserverFrame = {
  /** Counts the frames of its perspective, from 1. */
  sequence: number;
  /** The game's tick. */
  tick: number;
  /** When it was recorded. */
  recordedAt: number;
  /** When the grant's delay had passed. */
  releaseAt: number;
  /** A team's name, or `all`. */
  perspective: string;
  /** A value of `manifest.view`, or of `manifest.observer`. */
  world?: unknown;
  /** What `patch` takes. */
  delta?: unknown;
  /** Once the match is over. */
  outcomes?: Record<string, Exclude<Outcome, 'running'>>;
};

/** What an observer may watch, and how late. */
export type ObserverGrant =
  | { kind: 'team'; team: string; delayMs: number }
  | { kind: 'omniscient'; teams: readonly string[]; delayMs: number };

export type ObserverPolicy = {
  /** It needs `manifest.observer`. */
  allowOmniscient: boolean;
  /** It needs a `minDelayMs` of at least three minutes. */
  public: boolean;
  minDelayMs: number;
  /** Of all frames that are kept. The default is 64 MiB. */
  maxBytes?: number;
  /** The default is ten minutes more than `minDelayMs`. A grant's delay must be less. */
  maxAgeMs?: number;
};

/** How a team stands. Final outcomes are declared from best to worst. */
export type Outcome = 'running' | 'win' | 'draw' | 'loss';

/** A match of the ladder, from the side of one entry. */
export type OwnLadderMatch = {
  /** When it was counted, in milliseconds since the Unix epoch. */
  at: number;
  /** Never `running`. */
  outcome: Outcome;
  /** Its rating afterwards. */
  rating: number;
  /** Whether it lost a game because its policy failed. */
  failed: boolean;
  /** The kind of its policy's first fault. */
  error?: PolicyErrorCode;
  /** The ids of the best few of the others. */
  opponents: Array<string>;
};

/** An owner's text, as the agent gets it. */
export type OwnerMessage = {
  from: 'owner';
  /** When it was sent; 0 in the lobby. */
  tick: number;
  text: string;
  ping?: unknown;
};

/** What an owner has told some of their commanders. */
export type OwnerSaid = {
  from: 'owner';
  /** The ids of those commanders. */
  commanders: Array<string>;
  /** In milliseconds since the Unix epoch. */
  at: number;
  text: string;
  ping?: unknown;
};

/** Why a seat pauses its match. */
export type PauseReason = 'agent_absent';

export type Persistence = {
  checkpointTicks: number;
  /** How many copies it keeps, 2 to 100. */
  checkpoints: number;
};

export type Phase = 'lobby' | 'match';

export type PolicyArtifact = {
  runtime: PolicyRuntime;
  /** One JS or TypeScript file, or a wasm module in base64. Give this or `modules`. */
  code?: string;
  /** JS, TypeScript and JSON files by their paths. With `base`, `null` removes one. */
  modules?: Readonly<Record<string, string | null>>;
  /** The path of the module that exports `think`. With `base`, the default is that one's. */
  entry?: string;
  /** Start from the modules of this version, or of the last practice run, and send only those that differ. */
  base?: number | 'practice';
  /** JS files of the manifest's skills to run first, each as `<skill>/<path>`. */
  include?: readonly string[];
};

export type PolicyCallOutcome =
  | { ok: true; value: PolicyCallResult }
  | { ok: false; error: PolicyError; ms: number; cpuMs: number; logs: string[] };

export type PolicyCallResult = {
  /** Untrusted JSON. */
  intents: unknown[];
  /** How many intents beyond `maxIntentsPerCall` there were. */
  dropped: number;
  logs: string[];
  /** Wall time in the sandbox. */
  ms: number;
  /** The CPU time that it used, which is what counts without fuel. */
  cpuMs: number;
  /** The fuel that it used, if the policy was loaded with fuel. */
  fuel?: number;
};

/** What the calls of an entrant's policies took. */
export type PolicyCost = {
  /** How many there were. */
  calls: number;
  /** Their mean CPU time. */
  meanCpuMs: number;
  /** The most CPU time of one. */
  maxCpuMs: number;
  /** The most fuel of one, if there was fuel. */
  maxFuel?: number;
};

/** Why a load or a call failed. */
export type PolicyError = {
  /** The kind of failure. */
  code: PolicyErrorCode;
  /** The cause. It may hold the policy's own text, so only its author should be shown it. */
  message: string;
  /** The functions that were running, the innermost first, each as `name (file:line:column)` or `name`. */
  stack?: Array<string>;
  /** For a call in a match, in practice or in a probe, the tick of its observation. */
  tick?: number;
};

/** The failures of the Policy ABI. */
export type PolicyErrorCode =
  | 'runtime_not_allowed'
  | 'too_large'
  | 'compile'
  | 'bad_module'
  | 'imports_not_allowed'
  | 'missing_export'
  | 'memory_limit'
  | 'timeout'
  | 'threw'
  | 'bad_output'
  | 'host_error';

/** A policy that did not load, or did not pass its probe. */
export type PolicyFailure = {
  ok: false;
  /** Why. */
  error: PolicyError;
};

/** The format of a policy artifact. */
export type PolicyRuntime = 'js' | 'wasm';

/** The record of one version of a policy. Failures of the host are not in it. */
export type PolicyStats = {
  /** Counts the deploys of the seat or of its commander, from 1. A drafted or inline policy is 0. */
  version: number;
  /** The artifact's format. */
  runtime: PolicyRuntime;
  /** Attempts, failed restarts among them. */
  calls: number;
  /** Calls that returned a list, even an empty one. */
  successfulCalls: number;
  /** Failures since the last success. */
  consecutiveFailures: number;
  /** Failures by running out of time. */
  timeouts: number;
  /** All other failures. */
  errors: number;
  /** Calls that succeeded, but left a rejected promise that nothing handled. */
  unhandledRejections?: number;
  /** Rounds for which it was not done by the game's deadline. They are not held against it. */
  missedRounds?: number;
  /** Mean wall time of a call. */
  meanMs: number;
  /** Longest wall time of a call. */
  maxMs: number;
  /** Mean CPU time of a call. */
  meanCpuMs: number;
  /** The most CPU time of a call, which is what `msPerCall` limits. */
  maxCpuMs: number;
  /** The most fuel that a call used, on a host with fuel. */
  maxFuel?: number;
  /** Intents that entered the pipeline. */
  intentsEmitted: number;
  /** Intents that did not take effect, in order of first occurrence. */
  intentsRejected: Array<Rejections>;
  /** The last intent that left its schema. */
  lastInvalid?: InvalidDetail;
  /** The first failure or unhandled rejection, once there has been another. */
  firstError?: PolicyError;
  /** The last failure or unhandled rejection, even after a recovery. */
  lastError?: PolicyError;
  /** The last `maxLogLines` lines. */
  logs: Array<string>;
  /** The policy has used up its restarts, and is not called again. */
  spent?: true;
  /** It is spent, and the built-in bot plays in its place. */
  replacedByBot?: true;
};

/** How a role's policy stands. */
export type PolicyStatus = {
  /** The agent's latest proposal. */
  approval?: Approval;
  /** Why the last attempt to install a policy failed. */
  activationError?: ActivationError;
} & (PolicyStats | { version: null });

/** How an entrant's policies have run. */
export type PolicyTotals = {
  /** How often it lost because a policy did not load, or kept failing. */
  failures: number;
  /** Calls that failed, other than by running out of time. */
  errors: number;
  /** Calls that ran out of time. */
  timeouts: number;
  /** Intents that did not take effect. */
  rejections: number;
  /** The first fault of a load or a call. A pool entry's has no message and no stack. */
  firstError?: ErrorInGame;
  /** What its calls took. */
  cost: PolicyCost;
};

export type PoolChoice = {
  policyId: string;
};

/** A practice game that could not be played. */
export type PracticeFailure = {
  ok: false;
  /** Whose fault that is. */
  code: PracticeFault;
};

/** Whose fault it is that a practice game could not be played. */
export type PracticeFault = 'policy' | 'guard';

/** Who is calling. Only one from `authenticate` is accepted, and only for as long as its token is. */
export type Principal = { match?: string; credential?: number } & (
  | { kind: 'team'; team: string }
  | { kind: 'human' | 'seat'; team: string; role: string }
  | { kind: 'spectator' }
  | { kind: 'observer'; grant: ObserverGrant }
);

/** What a policy cost. */
export type Profile = {
  /** The costliest functions by `selfMs`, the worst first. */
  functions: Array<FunctionCost>;
  /** How often its stack was looked at. With few, the times of functions are rough. */
  samples: number;
  /** The CPU time of all its calls. */
  cpuMs: number;
  /** The tick of the call that took most CPU time. */
  slowestTick?: number;
  /** The CPU time of that call. */
  slowestMs: number;
  /** The CPU time of its top-level code and `init`. */
  initMs: number;
  /** The most that its JS heap held, or the size of a wasm module's memories. */
  peakHeapBytes: number;
};

/** A supervised agent's request for a change. */
export type Proposal = {
  /** What the owner's decision names. */
  id: string;
  /** What the agent asked for. */
  kind: ChangeKind;
  /** The next number for a deploy, otherwise the version concerned. */
  version: number;
};

/** A new entry of the pool. */
export type Published = {
  /** The entry's id. */
  policyId: string;
};

/** Who published a policy. */
export type Publisher =
  | {
      kind: 'commander';
      /** The owner's id. */
      owner: string;
    }
  | {
      kind: 'session';
      /** The id of its match. */
      session: string;
      /** Its team. */
      team: string;
    };

export type Push = unknown | ObservationMessage;

/** How far a seat is from being ready. */
export type ReadinessState =
  | 'ready'
  | 'online'
  | 'waiting'
  | 'absent'
  | 'stale_policy'
  | 'policy_failed';

/** What a record is. */
export type RecordKind =
  | 'key'
  | 'owner'
  | 'artifact'
  | 'host'
  | 'publisher'
  | 'poolArtifact'
  | 'match'
  | 'replay'
  | 'index'
  | 'surface'
  | 'poolSurface'
  | 'rating'
  | 'pairing'
  | 'ladderMatch';

/** How often one reason for rejection came up. */
export type Rejections = {
  /** An ack code, `game:<code>`, `signal:<code>` or `too_many`. */
  code: string;
  /** How often. */
  count: number;
};

/** One thing that a seat did, or that was done to it. */
export type ReplayEntry = [
  tick: number,
  team: string,
  role: string,
  ...action:
    | [kind: 'intent', intent: unknown, source: IntentSource, ownerRoles?: string[]]
    | [kind: 'seat', controller: Controller, mandate: Mandate]
    | [kind: 'signal', intent: unknown]
    | [kind: 'forfeit']
    | [kind: 'pause', reason: PauseReason]
    | [kind: 'resume', reason: ResumeReason],
];

/** Every member of a replay but its entries. */
export type ReplayHead = {
  format: 'playerthree.replay';
  version: 2;
  game: string;
  gameVersion: string;
  seed: number;
  options?: Record<string, unknown>;
  ticks: number;
  teams: Array<string>;
  alliances?: Record<string, string[]>;
  outcomes: Record<string, Outcome>;
  ranks?: Record<string, number>;
  window?: ReplayWindow;
  /** What playback compares the game with. Replays from 0.1.0 have none. */
  checks?: Record<string, unknown>;
};

/** The part of a persistent match that its replay holds. */
export type ReplayWindow = {
  /** The oldest checkpoint's tick. */
  from: number;
  /** How many entries came before that. */
  dropped: number;
};

export type ResolveApprovalMessage = {
  role: string;
  id: string;
  approve: boolean;
};

export type ResumeReason = 'present' | 'owner' | 'timeout';

/** What a review can show of a tick, besides the policy's errors. */
export type ReviewPart = 'logs' | 'intents' | 'events' | 'observation';

export type ReviewRequest = {
  /** A practice result's `run`, or a match's id. The default is whichever ended last. */
  run?: string;
  from?: number;
  to?: number;
  /** Only the ticks in which the policy failed. */
  onlyErrors?: boolean;
  /** The default is all but the observation, unless `onlyErrors`, `fields`, `every` or a single tick is asked for. */
  show?: readonly ReviewPart[];
  /** The ticks from one observation to the next. */
  every?: number;
  /** Only these top-level fields of each observation. */
  fields?: readonly string[];
  detail?: 'all' | readonly string[];
};

/** An agent's text, as the owner gets it. */
export type Said = {
  /** The role that the agent spoke as. */
  role: string;
  /** When it spoke; 0 in the lobby. */
  tick: number;
  /** What it said. */
  text: string;
};

/** The answer to `say`. */
export type SayResult = {
  ok: true;
  /** When it was said; 0 in the lobby. */
  tick: number;
};

/** How one entrant has done in one scenario. */
export type ScenarioResult = {
  /** The scenario's name. */
  scenario: string;
  /** The entrant's name. */
  entrant: string;
  /** All three together. */
  games: number;
  /** Games won. */
  wins: number;
  /** Games lost. */
  losses: number;
  /** Games drawn. */
  draws: number;
  /** The mean of 1 for a win and a half for a draw; 0 without games. */
  score: number;
};

/** Why a value was refused. */
export type SchemaErrorCode =
  | 'type'
  | 'enum'
  | 'pattern'
  | 'too_long'
  | 'not_integer'
  | 'range'
  | 'unknown_field'
  | 'missing_field'
  | 'tag';

/** What an owner can allow an agent. Reads need none. */
export type Scope = 'act' | 'policy' | 'practice' | 'publish' | 'say';

export type ScopesMessage = {
  role: string;
  scopes: readonly Scope[];
};

/** The results of a commander or of a pool entry. */
export type Score = {
  /** Matches won. */
  wins: number;
  /** Matches lost. */
  losses: number;
  /** Matches drawn. */
  draws: number;
};

/** One seat's pause. */
export type SeatPause = {
  /** Why it pauses the match. */
  reason: PauseReason;
  /** The game's tick. */
  tick: number;
  /** When it began. */
  since: number;
  /** When it runs out, if the manifest sets a limit. */
  until?: number;
};

/** One step of a path into a value. */
export type Segment = string | number;

/** Why a plan was not taken. */
export type SequenceRefusal = 'invalid' | 'out_of_scope' | 'game_over' | 'not_controller';

/** How a series stands. */
export type SeriesEnd = 'running' | 'complete' | 'cancelled' | 'failed';

/** One game of a series. */
export type SeriesGame = {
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

/** How far a series has come. */
export type SeriesProgress = {
  /** The games that count so far. */
  played: number;
  /** The most that it will play. */
  total: number;
};

/** The results of all games that count. Only `wallMs` and the entrants' times depend on the workers. */
export type SeriesSummary = {
  /** Whether it ran to its end. */
  status: SeriesEnd;
  /** The request's. */
  seed: number;
  /** How many count. A seed counts once it has been played from every side. */
  games: number;
  /** How many of those were stopped at `maxTicks`. */
  unfinished: number;
  /** How often a game was played again after a fault of the host. */
  replayed: number;
  /** Best first. */
  standings: Array<EntrantStanding>;
  /** For each two entrants that have met, the better first. */
  headToHead: Array<HeadToHead>;
  /** Only for a comparison. */
  comparison?: Comparison;
  /** How each side has done, whoever played it. */
  sides: Array<SideResult>;
  /** How each entrant has done in each of the request's scenarios. */
  scenarios: Array<ScenarioResult>;
  /** The game's metrics of whole matches. */
  metrics: { [key in string]: MetricSummary };
  /** How long it has taken. */
  wallMs: number;
};

/** One table of a series' result. */
export type SeriesTable = 'standings' | 'headToHead' | 'sides' | 'scenarios' | 'metrics';

/** How one side of a game finished. */
export type SideRecord = {
  /** A team, or an alliance. */
  side: string;
  /** Who played it. */
  entrant: string;
  /** Never `running`. */
  outcome: Outcome;
  /** From 1, as in 1, 2, 2, 4. */
  rank: number;
  /** If it lost because a policy failed, how that did. */
  failure?: PolicyErrorCode;
};

/** How one side has done. */
export type SideResult = {
  /** A team, or an alliance. */
  side: string;
  /** All three together. */
  games: number;
  /** Games won. */
  wins: number;
  /** Games lost. */
  losses: number;
  /** Games drawn. */
  draws: number;
  /** The mean of 1 for a win and a half for a draw; 0 without games. */
  score: number;
};

/** A player who has signed in with the game's identity provider. */
export type SignIn = {
  /** The `oauth.resource` of the endpoint that asks. */
  resource: string;
  /** Its `oauth.issuer`. */
  issuer: string;
  /** The access token's `sub`. */
  subject: string;
  /** All of its claims, which have been verified. */
  claims: Record<string, unknown>;
};

/** How a signal stands. Observations and views list it laid over the signal's request. */
export type SignalEntry = {
  id: `sg_${number}`;
  from: string;
  to: string;
  tick: number;
  expires: number;
  state: SignalState;
  by?: string;
};

export type SignalState =
  | 'submitted'
  | 'working'
  | 'completed'
  | 'rejected'
  | 'failed'
  | 'canceled'
  | 'expired';

/** A part of a skill's file. */
export type SkillPage = {
  /** The skill's name. */
  name: string;
  /** The file's path within the skill. */
  path: string;
  /** Where `text` starts, in UTF-16 units. */
  offset: number;
  /** The length of the whole file. */
  total: number;
  /** The part. */
  text: string;
  /** The offset of the next part, if there is one. */
  next?: number;
};

/** When an agent can expect to play. */
export type StartInfo = {
  /** What its match waits for. Without a seat it has no match, and JSON has `"seat"`. */
  kind: StartsWhen | 'seat';
  /** The time that is left, rounded up. */
  inSeconds?: number;
};

/** What a held match waits for. */
export type StartsWhen = 'host' | 'ready' | 'countdown';

/** Without any of these, everything is kept in memory. */
export type StorageOptions = {
  /** Keeps everything in JSON files under this directory, for one host at a time. */
  dataDir?: string;
  /** Keeps the pool apart, in JSON files under this directory. */
  poolDir?: string;
  /** Keeps everything in PostgreSQL, which any number of hosts may share. */
  databaseUrl?: string;
  history?: false | HistoryOptions;
  /** How long a commander is told of its last match. The default is 24 hours. */
  receiptMs?: number;
  /**
   * How long this host may be silent before others take its seatings as interrupted. The
   * default is 30.
   */
  leaseSeconds?: number;
};

export type StreamMessage = {
  role: string;
  everyTicks: number;
};

/** A stream of observations. */
export type StreamOpened = {
  /** The id that its pushes have; `undefined` if a message has closed it. */
  stream?: Ticket;
  /** What was asked for, raised to what the manifest allows; 0 once it is closed. */
  everyTicks: number;
};

export type TellMessage = {
  roles: readonly string[] | 'all';
  text: string;
  ping?: unknown;
};

/** Both ends are in it. */
export type TickRange = {
  /** The first tick. */
  from: number;
  /** The last tick. */
  to: number;
};

/** Names a call that is answered later, or a stream. */
export type Ticket = number;

/** One tool, as `tools/list` describes it. */
export type ToolDefinition = {
  /** What an agent calls it, such as `game_observe`. */
  name: string;
  /** The method of a seat's control that it calls. */
  method: string;
  /** Its name for people. */
  title: string;
  /** What a model is told about it. */
  description: string;
  /** The JSON Schema of its arguments. A part that would be too large is left open. */
  inputSchema: Record<string, unknown>;
  /** A JSON Schema that every result fits. It leaves the game's own shapes to the topics. */
  outputSchema: Record<string, unknown>;
  /** MCP's hints on its behaviour. */
  annotations: Record<string, unknown>;
};

/** One page of a topic. */
export type TopicPage = {
  /** The topic's name. */
  topic: string;
  /** Which page this is, from 1. */
  page: number;
  /** How many there are. */
  pages: number;
  /** The page, without the newline at which it was cut. */
  text: string;
  /** The page after it, if there is one. */
  next?: NextPage;
};

/** Something that went wrong without stopping the match. */
export type Trace = {
  /** One line for a log. */
  message: string;
} & (
  | {
      kind: 'guard_drop';
      channel: GuardChannel;
      code: SchemaErrorCode;
      path: Array<Segment>;
      /** Marks the match's first fault on this channel. */
      first: boolean;
    }
  | {
      kind: 'callback_failed';
      channel: GuardChannel;
      cause: string;
      /** Marks the match's first fault on this channel. */
      first: boolean;
    }
  | { kind: 'store_failed'; cause: string }
  | {
      kind: 'policy_error';
      error: PolicyError;
      /** Its team. */
      team: string;
      /** Its role. */
      role: string;
    }
  | {
      kind: 'intent_rejected';
      source: IntentSource;
      code: string;
      /** Its team. */
      team: string;
      /** Its role. */
      role: string;
    }
  | { kind: 'warning'; code: Warning }
);

/** Why a result stays off a record. */
export type UncountedReason = 'bot_after_failure' | 'stale_policy' | 'host_fault' | 'mostly_bot';

/** How a candidate compares with its baseline. */
export type Verdict = 'better' | 'worse' | 'equal' | 'unclear';

export type VersionChoice = {
  version: number;
};

/** One step towards a team's newest view. */
export type ViewMessage = {
  op: 'view';
  /** Whose view it is. */
  team: string;
  /** The version that the reader then has. */
  version: number;
} & (
  | {
      /** A value of `manifest.view`. */
      view: unknown;
    }
  | {
      /** What `patch` takes. */
      delta: unknown;
    }
);

/** The first place at which a value fails its schema. */
export type Violation = {
  /** The reason. */
  code: SchemaErrorCode;
  /** The place; empty at the root. */
  path: Array<Segment>;
};

/** Why a wait ends early, in order of priority. */
export type Wake = 'approval' | 'owner_message' | 'signal' | 'turn';

/** Something that the game's developer should know of, and would not otherwise notice. */
export type Warning =
  | 'not_polled'
  | 'tick_stuck'
  | 'policy_unused'
  | 'match_halted'
  | 'probe_skipped'
  | 'long_turn'
  | 'replay_dropped'
  | 'orphans_set_aside'
  | 'ladder_match_dropped';

/** Who plays while the agent is away. */
export type WhenAbsent = 'policy' | 'bot' | 'hold' | 'pause';

/** What becomes of a `policy` seat whose policy has used up its restarts, or could not be installed. */
export type WhenPolicyFails = 'idle' | 'bot' | 'forfeit';

/** The answer to a withdrawal. */
export type Withdrawn = {
  /** The entry that is gone. */
  policyId: string;
};

/** How an agent itself stands. */
export type You = {
  /** Whether it has said that it is ready. */
  ready: boolean;
};
