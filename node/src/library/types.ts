// What a host's commanders, pool, history and stores take and give.

import type { Controller, MandateOf, Outcome, Seat } from '../game/types.js';
import type {
  AnyManifest,
  MatchOptionsOf,
  OpponentOf,
  PolicyRuntime,
  ReportOf,
  RoleOf,
  TeamOf,
} from '../manifest/types.js';
import type { Replay } from '../protocol/types.js';
import type { PolicyError } from '../sandbox/types.js';
import type {
  Approval,
  DeployResult,
  LobbyStart,
  PolicyArtifact,
  PolicyStatus,
  PracticeRequest,
  PracticeResult,
  PublishResult,
  Scope,
} from '../seat/types.js';

type Unsubscribe = () => void;
type Awaitable<T> = T | PromiseLike<T>;

/** Without any of these, everything is kept in memory. */
export interface StorageOptions {
  /** Keeps everything in JSON files under this directory, for one host at a time. */
  dataDir?: string;
  /** Keeps everything in PostgreSQL, which any number of hosts may share. */
  databaseUrl?: string;
  /** Keeps everything in this store. */
  store?: Store;
  /** These take one part out of the above. */
  commanderStore?: Store;
  poolStore?: Store;
  poolDir?: string;
  /**
   * A durable store has only the limits that you give. In memory, the defaults are 50 matches, 24
   * hours and 64 MiB of replays.
   */
  history?:
    | false
    | { dir?: string; store?: Store; maxMatches?: number; maxAgeMs?: number; maxBytes?: number };
  /** How long a commander is told of its last match. The default is 24 hours. */
  receiptMs?: number;
  /**
   * How long this host may be silent before others take its seatings as interrupted. The default is
   * 30.
   */
  leaseSeconds?: number;
}

export type Store = BuiltInStore | CustomStore;

export declare class BuiltInStore {
  private constructor();
  protected readonly records: unknown;
}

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
  | 'poolSurface';

/** `null` stands for no record. */
export interface StoredRecord {
  kind: RecordKind;
  key: string;
  value: string | null;
}

export interface StoreWrite extends StoredRecord {
  /** If present, what the record must hold now. */
  expected?: string | null;
}

/** A game's own store of one game's records. It gets one call at a time, and has 30 s for each. */
export interface CustomStore {
  open?(game: string, kinds: RecordKind[]): Awaitable<unknown>;
  get(kind: RecordKind, key: string): Awaitable<string | null | undefined>;
  list(kind: RecordKind): Awaitable<{ key: string; value: string }[]>;
  /**
   * If every `expected` holds, makes all the writes durable and gives true. Otherwise changes
   * nothing.
   */
  commit(writes: StoreWrite[]): Awaitable<boolean>;
  /**
   * Only for a store that hosts share: the records written since `cursor`, as they are now, and a
   * new cursor.
   * With `records: null` the host reads everything again.
   */
  changes?(cursor: string | null): Awaitable<{ cursor: string; records: StoredRecord[] | null }>;
}

export interface CommanderIdentity<M extends AnyManifest = AnyManifest> {
  /** At most 80 characters. No agent ever sees it. */
  name: string;
  /** The kind of seat that it takes. */
  kind: 'agent' | 'policy';
  roles: readonly RoleOf<M>[];
  /** Whether it shares no context with its owner's other agents, and so may play against them. */
  isolation: { independentSessions: boolean };
  metadata?: { provider?: string; model?: string; scaffoldVersion?: string };
}

export interface CommanderSettings<M extends AnyManifest = AnyManifest> {
  scopes: readonly Scope[];
  mandate: MandateOf<M>;
  botLevel: OpponentOf<M>;
}

export interface PolicyVersion<M extends AnyManifest = AnyManifest> {
  version: number;
  /** A version without a role is kept, and never run. */
  role: RoleOf<M> | null;
  runtime: PolicyRuntime;
  surfaceHash: string;
  artifactHash: string;
  bytes: number;
  createdAt: number;
}

export interface StoredSource<M extends AnyManifest = AnyManifest> extends Omit<
  PolicyVersion<M>,
  'bytes' | 'createdAt'
> {
  /** JS source with its includes in place, or a wasm module in base64. */
  code: string;
}

/** A stale policy that was probed again. The error of a pool entry has no message. */
export type Revalidated<M extends AnyManifest = AnyManifest> = {
  role: RoleOf<M>;
  ok: boolean;
  error?: PolicyError;
} & ({ owner: string; id: string; version: number } | { policyId: string });

export interface Score {
  wins: number;
  losses: number;
  draws: number;
}

export interface CommanderStatus<M extends AnyManifest = AnyManifest>
  extends CommanderIdentity<M>, CommanderSettings<M> {
  id: string;
  policy: { activeByRole: Partial<Record<RoleOf<M>, number>>; versions: PolicyVersion<M>[] };
  record: Score;
  lastPractice: {
    at: number;
    role: RoleOf<M>;
    opponent: OpponentOf<M>;
    allies: OpponentOf<M>;
    ticks: number;
    seed: number;
    version: number;
    outcome: Outcome;
    report: ReportOf<M>;
  } | null;
  approvals: { role: RoleOf<M>; approval: Approval }[];
  /** Whether its agent has called this host in the last 30 s. */
  connected: boolean;
  lastSeenAt: number | null;
  seated: { match: string; team: TeamOf<M>; roles: RoleOf<M>[] } | null;
  reservations: (Seat<M> & { ready: boolean })[];
}

export interface CommanderPrincipal<M extends AnyManifest = AnyManifest> {
  kind: 'commander';
  owner: string;
  id: string;
  roles: RoleOf<M>[];
}

export interface Reservation<M extends AnyManifest = AnyManifest> {
  team: TeamOf<M>;
  /** A value of `manifest.lobby`. */
  match?: Record<string, unknown>;
  start: LobbyStart;
}

export interface CommanderSaid {
  from: 'agent';
  commander: string;
  role: string;
  at: number;
  tick: number;
  text: string;
}

export type ChatEntry =
  | CommanderSaid
  | { from: 'owner'; commanders: string[]; at: number; text: string; ping?: unknown };

/**
 * Players' lasting identities. What writes returns a promise, which resolves once the write is
 * durable.
 * What reads is `busy` until `ready`. An unknown owner or id is `invalid`.
 */
export interface Commanders<M extends AnyManifest = AnyManifest> {
  readonly ready: Promise<void>;
  /** Resolves once results, and other writes that nobody waits for, are durable. */
  flush(): Promise<void>;
  owners(): string[];
  has(owner: string): boolean;
  roster(owner: string): CommanderStatus<M>[];
  /** Makes the owner, whose id is 8 to 64 of `A-Z a-z 0-9 _ -`, unless it exists. */
  ensure(owner: string): Promise<CommanderStatus<M>[]>;
  /** Deletes the owner with its commanders and their policies. Its pool entries stay. */
  remove(owner: string): Promise<void>;
  /** An owner may have 64. */
  create(owner: string, identity: CommanderIdentity<M>): Promise<CommanderStatus<M>>;
  /** These two are `busy` while the commander is seated. */
  rename(owner: string, id: string, identity: CommanderIdentity<M>): Promise<CommanderStatus<M>>;
  delete(owner: string, id: string): Promise<void>;
  /** The members of `mandate` are laid over the old ones. Live seats follow at once. */
  update(
    owner: string,
    id: string,
    patch: Partial<Omit<CommanderSettings<M>, 'mandate'>> & { mandate?: Partial<MandateOf<M>> },
  ): Promise<CommanderStatus<M>>;
  token(owner: string, id: string): string;
  /** Gives a new token. The old one stops, and its open calls end. */
  rotate(owner: string, id: string): Promise<string>;
  /** Shows the role a seat that it is going to get. */
  reserve(owner: string, id: string, role: RoleOf<M>, reservation: Reservation<M> | null): void;
  /** The code of a version that the commander keeps, stale or not. Show it only to its owner. */
  source(owner: string, id: string, version: number): Promise<StoredSource<M>>;
  /**
   * Probes stale versions again, and keeps those that pass: one commander's, one owner's, or
   * everyone's and the pool's.
   */
  revalidate(owner?: string, id?: string): Promise<Revalidated<M>[]>;
  /** These four act as the owner, on the role's seat if it has one. */
  deploy(
    owner: string,
    id: string,
    role: RoleOf<M>,
    artifact: PolicyArtifact,
  ): Promise<DeployResult>;
  rollback(owner: string, id: string, role: RoleOf<M>, version: number): Promise<DeployResult>;
  publish(owner: string, id: string, role: RoleOf<M>): Promise<{ policyId: string }>;
  policyStatus(owner: string, id: string, role: RoleOf<M>): Promise<PolicyStatus | null>;
  practice(
    owner: string,
    id: string,
    request: PracticeRequest<M> & { role: RoleOf<M> },
  ): Promise<PracticeResult<M>>;
  /** `null` for a rejection. */
  resolveApproval(
    owner: string,
    id: string,
    approvalId: string,
    approve: boolean,
  ): Promise<DeployResult | PublishResult | null>;
  tell(owner: string, ids: readonly string[] | 'all', text: string, ping?: unknown): void;
  /** The last 100 entries on this host. */
  chat(owner: string): ChatEntry[];
  onSaid(listener: (owner: string, said: CommanderSaid) => void): Unsubscribe;
  onStatus(listener: (owner: string, id: string, role: RoleOf<M> | null) => void): Unsubscribe;
}

export interface PoolEntry<M extends AnyManifest = AnyManifest> extends Score {
  id: string;
  game: string;
  role: RoleOf<M>;
  runtime: PolicyRuntime;
  surfaceHash: string;
  createdAt: number;
  drafts: number;
}

export type Publisher =
  | { kind: 'commander'; owner: string }
  | { kind: 'session'; session: string; team: string };

/** Published policies, which play in other people's matches. */
export interface Pool<M extends AnyManifest = AnyManifest> {
  /** The enabled entries, oldest first. */
  list(role?: RoleOf<M>): PoolEntry<M>[];
  /** Every entry, for the game's operator. */
  entries(): (PoolEntry<M> & { publisher: Publisher; disabled: boolean })[];
  /** Picks an entry at random, and counts the draft. */
  draft(role: RoleOf<M>): Promise<PoolEntry<M> | undefined>;
  setDisabled(id: string, disabled: boolean): Promise<void>;
  /** Seats that it plays go on. */
  unpublish(id: string): Promise<void>;
}

export interface PastMatch<M extends AnyManifest = AnyManifest> {
  id: string;
  game: string;
  gameVersion: string;
  seed: number;
  options?: MatchOptionsOf<M>;
  ticks: number;
  teams: TeamOf<M>[];
  alliances?: Record<string, TeamOf<M>[]>;
  outcomes: Partial<Record<TeamOf<M>, Outcome>>;
  ranks?: Partial<Record<TeamOf<M>, number>>;
  over: boolean;
  sameOwnerOpposed: boolean;
  /** Present if something kept its results off the records. */
  uncounted?: Uncounted<M>[];
  seats: (Seat<M> & {
    controller: Controller;
    owner?: string;
    commander?: { id: string };
    policyVersion?: number;
    poolPolicy?: string;
  })[];
  createdAt: number;
  disposedAt: number;
  /** As it is stored; 0 if the replay was not kept. */
  replayBytes: number;
}

/** Disposed matches. One is here a moment after `dispose`, and certainly after `flush`. */
export interface History<M extends AnyManifest = AnyManifest> {
  /** These two know the newest 1,000, and answer at once. The list has the newest first. */
  list(): PastMatch<M>[];
  get(id: string): PastMatch<M> | undefined;
  /**
   * These two know every match. Pass a page's `next` as `before` for the one after it. `limit` is 1
   * to 1,000, and 50 by default.
   */
  page(request?: {
    owner?: string;
    commander?: string;
    before?: string;
    limit?: number;
  }): Promise<{ matches: PastMatch<M>[]; next?: string }>;
  find(id: string): Promise<PastMatch<M> | undefined>;
  replay(id: string): Promise<Replay | null>;
  /** Says whether there was such a match. */
  delete(id: string): Promise<boolean>;
  flush(): Promise<void>;
}

/**
 * Why a match counts for nobody; with `mostly_bot`, why it does not count for that seat's
 * commander.
 */
export interface Uncounted<M extends AnyManifest = AnyManifest> extends Seat<M> {
  tick: number;
  reason: 'bot_after_failure' | 'stale_policy' | 'host_fault' | 'mostly_bot';
}
