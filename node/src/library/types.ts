// What a host's commanders, pool, ladder, history and stores take and give.

import type {
  CommanderIdentity,
  CommanderStatus,
  HistoryPage,
  LadderOptions,
  PastMatch,
  PoolEntry,
  PoolEntryDetails,
  Reservation,
  Revalidated,
  SettingsChange,
  StoredSource,
} from '../generated/game-types.js';
import type { ChatEntry, CommanderSaid, Published, RecordKind } from '../generated/types.js';
import type * as core from '../generated/types.js';
import type { AnyManifest, RoleOf } from '../manifest/types.js';
import type { Replay } from '../protocol/types.js';
import type {
  ComparisonRequest,
  ComparisonResult,
  DeployResult,
  PolicySource,
  PolicyStatus,
  PracticeRequest,
  PracticeResult,
  Review,
  ReviewRequest,
  PublishResult,
} from '../seat/types.js';

export type {
  CommanderIdentity,
  CommanderPrincipal,
  CommanderSettings,
  CommanderStatus,
  LadderOptions,
  PastMatch,
  PolicyVersion,
  PoolEntry,
  Reservation,
  Revalidated,
  StoredSource,
  Uncounted,
} from '../generated/game-types.js';
export type {
  ChatEntry,
  CommanderSaid,
  LadderActivity,
  LadderMatch,
  LadderMatches,
  Leaderboard,
  LeaderboardRow,
  Publisher,
  RecordKind,
  Score,
} from '../generated/types.js';

type Unsubscribe = () => void;
type Awaitable<T> = T | PromiseLike<T>;

/** Without any of these, everything is kept in memory. */
export interface StorageOptions extends Omit<core.StorageOptions, 'history'> {
  /** Keeps everything in this store. */
  store?: Store;
  /** These keep one part in a store of its own. */
  commanderStore?: Store;
  poolStore?: Store;
  /** `false` keeps no history. */
  history?: false | (core.HistoryOptions & { store?: Store });
}

export type Store = BuiltInStore | CustomStore;

export declare class BuiltInStore {
  private constructor();
  protected readonly records: unknown;
}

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
  update(owner: string, id: string, patch: SettingsChange<M>): Promise<CommanderStatus<M>>;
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
  deploy(owner: string, id: string, role: RoleOf<M>, artifact: PolicySource): Promise<DeployResult>;
  rollback(owner: string, id: string, role: RoleOf<M>, version: number): Promise<DeployResult>;
  publish(owner: string, id: string, role: RoleOf<M>): Promise<Published>;
  policyStatus(owner: string, id: string, role: RoleOf<M>): Promise<PolicyStatus | null>;
  practice(
    owner: string,
    id: string,
    request: ComparisonRequest<M> & { role: RoleOf<M> },
  ): Promise<ComparisonResult>;
  practice(
    owner: string,
    id: string,
    request: PracticeRequest<M> & { role: RoleOf<M> },
  ): Promise<PracticeResult<M>>;
  /** Some ticks of one of the role's last practice runs, or of a match that it has finished. */
  review(
    owner: string,
    id: string,
    request: ReviewRequest & { role: RoleOf<M> },
  ): Promise<Review<M>>;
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

/** Published policies, which play in other people's matches. */
export interface Pool<M extends AnyManifest = AnyManifest> {
  /** The enabled entries, oldest first. */
  list(role?: RoleOf<M>): PoolEntry<M>[];
  /** Every entry, for the game's operator. */
  entries(): PoolEntryDetails<M>[];
  /** Picks an entry at random, and counts the draft. */
  draft(role: RoleOf<M>): Promise<PoolEntry<M> | undefined>;
  setDisabled(id: string, disabled: boolean): Promise<void>;
  /** Seats that it plays go on. */
  unpublish(id: string): Promise<void>;
}

/** The pool's entries play each other, and are rated. It needs the manifest's `control.ladder`. */
export interface Ladder<M extends AnyManifest = AnyManifest> {
  /** Has this host play matches with its spare capacity. That keeps the process alive. */
  start(options?: LadderOptions<M>): Promise<void>;
  /** Resolves once the matches under way have been counted. */
  stop(): Promise<void>;
  activity(): core.LadderActivity;
  /** Best first. The defaults are the first role, and its first 50 entries. */
  leaderboard(request?: { role?: RoleOf<M>; offset?: number; limit?: number }): core.Leaderboard;
  /** An id that the pool does not have is `invalid`. */
  entry(id: string): core.LeaderboardRow;
  /** Its last 100, newest first. Pass a page's `next` as `before` for the one after it. */
  matches(id: string, request?: { before?: number; limit?: number }): Promise<core.LadderMatches>;
}

/** Disposed matches. One is here a moment after `dispose`, and certainly after `flush`. */
export interface History<M extends AnyManifest = AnyManifest> {
  /** These two know the newest 1,000, and answer at once. The list has the newest first. */
  list(): PastMatch<M>[];
  get(id: string): PastMatch<M> | undefined;
  /** These two know every match. Pass a page's `next` as `before` for the one after it. */
  page(request?: core.HistoryQuery): Promise<HistoryPage<M>>;
  find(id: string): Promise<PastMatch<M> | undefined>;
  replay(id: string): Promise<Replay | null>;
  /** Says whether there was such a match. */
  delete(id: string): Promise<boolean>;
  flush(): Promise<void>;
}
