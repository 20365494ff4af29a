// Generated from the Rust by `make node-types`. Do not edit.

// A browser page has no @types/node to declare this.
type Buffer = Uint8Array;

export declare class Checkpoint {
  get tick(): number;
}

export declare class Endpoint {
  constructor(library: Library, options: Uint8Array, onPart: ResponseCallback);
  listen(address: string | undefined | null, port: number): string;
  /** An upload, or the refusal of a request whose body need not be read. */
  admit(method: string, uri: string, headers: Array<string>): Upload | string;
  handle(
    exchange: number,
    method: string,
    uri: string,
    headers: Array<string>,
    body: Uint8Array,
  ): Exchange;
  serves(path: string): boolean;
  setKeys(keys: Uint8Array): void;
  /** `commander` is `{owner, id}`, or `null` to refuse the subject. */
  setCommander(subject: string, commander: Uint8Array): void;
  /** `{surfaceHash, requestSeconds}` as JSON. */
  describe(): string;
  close(): void;
}

/** A request that is being answered. Dropping it cancels the request. */
export declare class Exchange {
  cancel(): void;
}

export declare class Host {
  constructor(manifest: Manifest, options: Uint8Array, botOptions?: Schema | undefined | null);
  setTime(now: number): void;
  matchOf(token: string): string | null;
  createMatch(definition: GameCallback, options: Uint8Array): Match;
  playBack(
    definition: GameCallback,
    replay: Uint8Array,
    position?: Checkpoint | undefined | null,
  ): Playback;
  practice(
    definition: GameCallback,
    request: Uint8Array,
    seat?: Uint8Array | undefined | null,
  ): Practice;
  /** Lets the bots play a match twice, and returns the first difference or `null`, as JSON. */
  checkDeterminism(definition: GameCallback, options: Uint8Array, ticks: number): string;
  /** Plays a replay twice, and returns the first difference or `null`, as JSON. */
  checkReplayDeterminism(definition: GameCallback, replay: Uint8Array): string;
}

export declare class Instance {
  detail(): string | null;
  isDead(): boolean;
  call(observation: Uint8Array): Promise<string>;
  callSync(observation: Uint8Array): string;
  snapshot(): Buffer;
  save(): Buffer;
  restore(snapshot: Uint8Array): void;
  dispose(): void;
}

export declare class Library {
  /**
   * `on_due` runs on the event loop when a match or the lobby needs a poll. It does not keep
   * the process alive.
   */
  constructor(
    host: Host,
    options: Uint8Array,
    onDue: () => void,
    all?: Store | StoreCallback | undefined | null,
    commanders?: Store | StoreCallback | undefined | null,
    pool?: Store | StoreCallback | undefined | null,
    history?: Store | StoreCallback | undefined | null,
  );
  command(name: string, args: Uint8Array): string | number;
  /** Resolves with a reader of a past match's replay, or with `null`. */
  readReplay(id: string): Promise<ReplayReader | undefined | null>;
  /** The ids of the matches that need a poll. */
  takeDue(): Array<string>;
  poll(definition: GameCallback): void;
  nextDeadline(): number | null;
  takeEvents(): string | null;
  isWriting(): boolean;
  closeLobby(): void;
}

export declare class Manifest {
  constructor(json: string);
  /** The manifest's JSON with each default written out. */
  completeJson(): string;
  intentSchema(): string;
  observationSections(): Array<string>;
  resolveDetail(role: string, request?: Uint8Array | undefined | null): Array<string> | null;
}

/** Calls return their result as JSON, or the ticket of a result that will come as an event. */
export declare class Match {
  tick(): number;
  /** Returns whether the step is ready to finish. */
  beginStep(isOnClock: boolean): boolean;
  stepIsReady(): boolean;
  stepProgress(): Promise<undefined>;
  /** The milliseconds for which the step still waits for its policies, if it has a deadline. */
  stepTimeLeft(): number | null;
  stepGoesOn(): boolean;
  /** It is false while the match is in use, and once it is disposed. */
  canTick(): boolean;
  /** Returns the new tick. */
  finishStep(anotherFollows: boolean): number;
  resolveWaits(): void;
  poll(): void;
  nextDeadline(): number | null;
  hasBackgroundWork(): boolean;
  isLoading(): boolean;
  command(name: string, args: Uint8Array): string | number;
  /**
   * `caller` is `{team, role, principal?}`. Without a principal, the game calls as
   * the seat's owner.
   */
  call(caller: Uint8Array, method: string, args?: Uint8Array | undefined | null): string | number;
  handleMessage(principal: Uint8Array, message: Uint8Array): string | number;
  authenticate(token: string): string | null;
  checkpoint(tick?: number | undefined | null): Checkpoint;
  replayReader(): ReplayReader;
  snapshotPolicies(): Buffer;
  save(): Buffer;
  restorePolicies(snapshot: Uint8Array): void;
  /** The events as JSON. It is `null` if there are none, or if the match is in use or disposed. */
  takeEvents(): string | null;
  /** Frees the match, and returns its last events. */
  dispose(): string | null;
}

export declare class Playback {
  seek(tick?: number | undefined | null): string;
  /** The callback of the game that is being played back. */
  gameCallback(): GameCallback;
  signals(): SignalBoard | null;
  takeEvents(): string | null;
}

export declare class Practice {
  /** Plays for one time slice. Returns the result as JSON once the run has ended. */
  advance(): string | null;
  /** Resolves when `advance` can go on. */
  progress(): Promise<undefined>;
  /** Frees the game and the policy, and returns the game's faults as trace events. */
  close(): string | null;
}

export declare class ReplayReader {
  /** The next piece, or `null` after the last. */
  nextPiece(): string | null;
}

export declare class SavedMatch {
  resume(game: GameCallback): Match;
}

export declare class Schema {
  constructor(json: string);
  /** The first violation as JSON, or `null` if the value fits. */
  check(encoded: Uint8Array): string | null;
  reach(): Reach;
  jsonSchema(): string;
}

export declare class Series {
  /** With `only`, it plays just the game of that number. */
  constructor(
    host: Host,
    definition: GameCallback,
    request: Uint8Array,
    only?: Uint8Array | undefined | null,
  );
  /** Plays for one time slice. Returns the games that have come to count as JSON, if there are any. */
  poll(): string | null;
  /** Resolves when `poll` has something to do. It is `null` if that is now, which saves a promise. */
  due(): Promise<undefined> | null;
  isOver(): boolean;
  progress(): string;
  cancel(): void;
  result(): SeriesTables;
  replayedGame(): string;
  /** Frees its games and policies. */
  close(): void;
}

/** A series' result, which outlives the series. */
export declare class SeriesTables {
  json(): string;
  csv(table: string): string;
}

export declare class SignalBoard {
  constructor(manifest: Manifest, teams: Array<string>, limits: Uint8Array);
  limits(): string;
  apply(seat: Uint8Array, intent: Uint8Array, tick: number): string;
  advance(tick: number): void;
  seat(seat: Uint8Array): string;
  team(name: string): string;
  version(seat: Uint8Array): number;
  copy(): SignalBoard;
}

/** One of the library's own stores, which any number of hosts may open in turn. */
export declare class Store {
  static memory(): Store;
  static json(dir: string, isDataDir: boolean): Store;
  static postgres(url: string): Store;
}

/** Sends the result of one call of a game's store to the thread that waits for it. */
export declare class StoreAnswer {
  give(answer: Uint8Array): void;
  fail(cause: string): void;
}

/** Counts the body of a request against the limits while it arrives. */
export declare class Upload {
  /** Counts a chunk. Returns a refusal if that exceeds a limit. */
  charge(bytes: number): string | null;
  /** The refusal for a body that did not arrive in full. It is `null` after `end`. */
  incomplete(): string | null;
  end(): void;
}

export declare function artifactHash(code: Uint8Array): string;

/** Resolves with a `BuildResult` as JSON. */
export declare function buildPolicy(
  artifact: Uint8Array,
  limits: Uint8Array,
  skills: Uint8Array,
): Promise<string>;

export declare function canonicalJson(encoded: Uint8Array): string;

/** Checks one node of a schema, without its children. */
export declare function checkNode(json: string): void;

export declare function composePolicy(
  skills: Uint8Array,
  code: string,
  include: Uint8Array,
): string;

export declare function configure(settings: Uint8Array): void;

/** `{surfaceHash, tools, skills}` as JSON. */
export declare function describeGuide(manifest: Manifest): string;

export declare function diff(prev: Uint8Array, next: Uint8Array): string | null;

export declare function engineId(): string;

/**
 * Runs one hook of a game. It takes the hook's position in `HOOKS`, a team and a role by theirs in the
 * manifest, and a number and JSON text whose meanings depend on the hook.
 */
export type GameCallback = (
  arg0: number,
  arg1: number,
  arg2: number,
  arg3: number,
  arg4?: string | undefined | null,
) => unknown;

/** Resolves with an instance, or with a policy error as JSON. */
export declare function loadPolicy(
  runtime: string,
  code: string | Uint8Array,
  limits: Uint8Array,
  options: Uint8Array,
  matchData?: Uint8Array | undefined | null,
): Promise<Instance | string>;

export declare function mergeMatchOptions(
  schema?: Schema | undefined | null,
  defaults?: Uint8Array | undefined | null,
  overrides?: Uint8Array | undefined | null,
): string | null;

export declare function openSave(host: Host, save: Uint8Array): Promise<SavedMatch>;

/**
 * What a commander with the default settings is told in the lobby.
 * `request` is `{role?, topic?, page?}`.
 */
export declare function previewBriefing(manifest: Manifest, request: Uint8Array): string;

/** How deep, and how far into an array, a schema's check can look. */
export interface Reach {
  depth: number;
  items: number;
}

export declare function resetPostgres(url: string): Promise<undefined>;

/**
 * Receives one part of a response. It takes the exchange's number, `[status, headers]` as JSON,
 * and a chunk of the body. At most one of the last two is given; with neither, the response ends.
 */
export type ResponseCallback = (
  arg0: number,
  arg1?: string | undefined | null,
  arg2?: Buffer | undefined | null,
) => void;

/** Runs the command, and returns its exit code. */
export declare function runCommand(args: Array<string>): number;

/** The constants of each generated file, by the file's name, as JSON. */
export declare function sharedConstants(): string;

/** `parts` is `[roles, vocabulary, limits]`. */
export declare function signalSchemas(parts: Uint8Array): string;

/** Calls a game's own store. It takes a method's name, its arguments as JSON, and where to answer. */
export type StoreCallback = (arg0: string, arg1: string, arg2: StoreAnswer) => void;

export declare function version(): string;

export declare function warmUp(): Promise<undefined>;

export declare function warmUpForFuel(): Promise<undefined>;
