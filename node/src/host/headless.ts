// Games that run outside a live match: playback, practice and the determinism check.

import { encode, encodeOptional, encodeOwn } from '../addon/encode.js';
import { PlayerThreeError } from '../addon/errors.js';
import { warnOfFault } from '../events/listeners.js';
import type { Trace } from '../events/trace.js';
import { adapterOf, BoundDefinition } from '../game/bindings.js';
import type { GameAdapter, GameDefinition, Outcome, Seat } from '../game/types.js';
import type { PlaybackState } from '../generated/game-types.js';
import type { Divergence } from '../generated/types.js';
import type { AnyManifest, TeamOf } from '../manifest/types.js';
import type { Replay } from '../protocol/types.js';
import { withTextArtifact } from '../seat/calls.js';
import type { PracticeRequest, PracticeResult } from '../seat/types.js';
import { wrapBoard, type SignalBoard } from './signal-board.js';
import type { CreateMatchOptions, ReplayPosition } from './types.js';

export type { Divergence } from '../generated/types.js';

/** A game at some tick of a replay. */
export interface Playback<M extends AnyManifest = AnyManifest> {
  readonly adapter: GameAdapter<M>;
  readonly outcomes: Partial<Record<TeamOf<M>, Outcome>>;
  /** The seats that pause the match at this tick. */
  readonly paused: Seat<M>[];
  readonly signals?: SignalBoard;
  /**
   * Goes to another tick. Forwards it keeps the adapter; backwards it starts again with a new one.
   */
  seek(tick?: number): Playback<M>;
}

function bind<M extends AnyManifest>(
  definition: GameDefinition<M>,
  hostOptions: object = {},
): BoundDefinition {
  return new BoundDefinition(definition as unknown as GameDefinition, hostOptions);
}

function warnOfFaults(events: string | null): void {
  for (const { trace } of JSON.parse(events ?? '[]') as { trace: Trace }[]) warnOfFault(trace);
}

/**
 * Plays `replay` up to `tick`, or to its end, with that tick's entries applied. The replay of a
 * persistent match needs a `position` from `match.checkpoint()` once its window has moved.
 *
 * It throws if the game departs from the record on the way, and names the tick and the difference.
 * Any earlier tick can still be played to.
 */
export function replayMatch<M extends AnyManifest>(
  definition: GameDefinition<M>,
  replay: Replay,
  tick?: number,
  position?: ReplayPosition,
): Playback<M> {
  const game = bind(definition);
  const playback = game.call(() => game.host.playBack(game.callback, encode(replay), position));
  const seek = (target?: number): Playback<M> => {
    let state: string;
    try {
      state = game.call(() => playback.seek(target));
    } finally {
      // A fault of the game may be why it departs from the record.
      warnOfFaults(playback.takeEvents());
    }
    const { outcomes, paused } = JSON.parse(state) as PlaybackState<M>;
    const adapter = adapterOf(playback.gameCallback()) as unknown as GameAdapter<M>;
    const board = playback.signals();
    return {
      adapter,
      outcomes,
      paused,
      ...(board === null ? {} : { signals: wrapBoard(board) }),
      seek,
    };
  };
  return seek(tick);
}

/**
 * Plays a policy against the built-in bots, outside any match. The seed defaults to 1, and the seat
 * to the first.
 */
export async function practiceLocal<M extends AnyManifest>(
  definition: GameDefinition<M>,
  request: PracticeRequest<M>,
  { seat, teams }: { seat?: Seat<M>; teams?: readonly TeamOf<M>[] } = {},
): Promise<PracticeResult<M>> {
  const game = bind(definition, { teams });
  const run = game.call(() =>
    game.host.practice(game.callback, encodeOwn(withTextArtifact(request)), encodeOptional(seat)),
  );
  try {
    for (;;) {
      const result = game.call(() => run.advance());
      if (result !== null) return JSON.parse(result) as PracticeResult<M>;
      await run.progress();
    }
  } finally {
    warnOfFaults(run.close());
  }
}

/**
 * Plays a match twice and gives the first difference, or `null`. It takes a replay, or the options
 * of a match that the built-in bots then play for at most `ticks`.
 */
export function checkDeterminism<M extends AnyManifest>(
  definition: GameDefinition<M>,
  subject: Replay | (Omit<CreateMatchOptions<M>, 'realtime'> & { ticks?: number }) = {},
): Divergence | null {
  const game = bind(definition);
  const { ticks = 1000, ...options } = subject;
  if (!Number.isSafeInteger(ticks) || ticks < 0 || ticks >= 2 ** 32) {
    throw new PlayerThreeError('invalid', undefined, 'ticks must be a whole number from 0');
  }
  const divergence = game.call(() =>
    'format' in subject
      ? game.host.checkReplayDeterminism(game.callback, encode(subject))
      : game.host.checkDeterminism(game.callback, encode(options), ticks),
  );
  return JSON.parse(divergence) as Divergence | null;
}
