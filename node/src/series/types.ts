// What a series takes and gives.

import type { GameDefinition } from '../game/types.js';
import type * as game from '../generated/game-types.js';
import type { SeriesGame, SeriesProgress, SeriesSummary, SeriesTable } from '../generated/types.js';
import type { PlayerThreeHost } from '../host/types.js';
import type { AnyManifest, RoleOf } from '../manifest/types.js';
import type { Replay } from '../protocol/types.js';
import type { PolicySource } from '../sandbox/artifact.js';

export type { Scenario } from '../generated/game-types.js';
export type {
  Comparison,
  EntrantStanding,
  HeadToHead,
  Interval,
  MetricSummary,
  SeriesGame,
  SeriesProgress,
  SeriesTable,
  Verdict,
} from '../generated/types.js';

/** Stored versions and pool entries need a host. Its options are the series' defaults. */
export type SeriesSource<M extends AnyManifest = AnyManifest> =
  | GameDefinition<M>
  | PlayerThreeHost<M>;

/** Who plays one role of an entrant. Give one kind. */
export interface RolePlayer<M extends AnyManifest = AnyManifest> extends Omit<
  game.RolePlayer<M>,
  'artifact'
> {
  artifact?: PolicySource;
}

/** One competitor. It has one kind of player for all the roles that this can play, or `roles`, or both. */
export interface Entrant<M extends AnyManifest = AnyManifest> extends RolePlayer<M> {
  name: string;
  roles?: Partial<Record<RoleOf<M>, RolePlayer<M>>>;
}

export interface SeriesRequest<M extends AnyManifest = AnyManifest> extends Omit<
  game.SeriesRequest<M>,
  'entrants'
> {
  /** 2 to 64, or from 1 if the game has one side. */
  entrants: readonly Entrant<M>[];
  /** Runs whenever more games have come to count. */
  onProgress?: (progress: SeriesProgress) => void;
  /** Runs for each game, in their order. */
  onGame?: (game: SeriesGame) => void;
  /** Cancels the series, which then resolves with the games that count so far. */
  signal?: CancelSignal;
}

/** The part of an `AbortSignal` that a series uses. */
export interface CancelSignal {
  readonly aborted: boolean;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

export interface SeriesResult extends SeriesSummary {
  /** One of its tables; the default is `standings`. */
  toCsv(table?: SeriesTable): string;
}

/** One game of a series, played again. */
export interface ReplayedGame<M extends AnyManifest = AnyManifest> extends Omit<
  game.ReplayedGameData<M>,
  'replay'
> {
  /** For `replayMatch`. */
  replay: Replay;
}
