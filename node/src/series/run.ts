// Advances a series in slices, so that the event loop stays free.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { encodeOwn } from '../addon/encode.js';
import { PlayerThreeError, translated } from '../addon/errors.js';
import { native, type NativeSeries } from '../addon/native.js';
import { BoundDefinition } from '../game/bindings.js';
import type { GameDefinition } from '../game/types.js';
import { libraryOf } from '../library/library.js';
import type { AnyManifest } from '../manifest/types.js';
import { withTextArtifact } from '../seat/calls.js';
import type * as types from './types.js';

type Hooks = Pick<types.SeriesRequest, 'onProgress' | 'onGame' | 'signal'>;

async function bind<M extends AnyManifest>(
  source: types.SeriesSource<M>,
): Promise<BoundDefinition> {
  if (typeof source !== 'object' || source === null)
    throw new PlayerThreeError('invalid', undefined, 'a series needs a definition or a host');
  if (!('createMatch' in source))
    return new BoundDefinition(source as unknown as GameDefinition, {});
  const library = libraryOf(source);
  await library.ready;
  return library.definition;
}

/** What is malformed stays as it is, for the core to name. */
function entrantWithTextCode(entrant: types.Entrant): unknown {
  if (typeof entrant?.roles !== 'object' || entrant.roles === null)
    return withTextArtifact(entrant);
  const roles = Object.entries(entrant.roles).map(([role, player]) => [
    role,
    player && withTextArtifact(player),
  ]);
  return { ...withTextArtifact(entrant), roles: Object.fromEntries(roles) };
}

async function playOut(
  game: BoundDefinition,
  series: NativeSeries,
  { onProgress, onGame, signal }: Hooks,
): Promise<void> {
  // The game itself may abort, so the series is cancelled only between slices.
  let wake = (): void => {};
  const onAbort = (): void => wake();
  signal?.addEventListener('abort', onAbort);
  try {
    while (!series.isOver() && !signal?.aborted) {
      const games = game.call(() => series.poll());
      if (games !== null && onGame !== undefined)
        for (const played of JSON.parse(games) as types.SeriesGame[]) onGame(played);
      if (games !== null) onProgress?.(JSON.parse(series.progress()) as types.SeriesProgress);
      if (series.isOver() || signal?.aborted) break;
      const due = series.due();
      if (due !== null) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          void due.then(resolve);
        });
      }
      // This lets timers and I/O in between the slices.
      await nextTurn();
    }
  } finally {
    signal?.removeEventListener('abort', onAbort);
    series.cancel();
  }
}

/** The request without what only JavaScript can hold. */
function encodeRequest<M extends AnyManifest>(given: types.SeriesRequest<M>): Uint8Array {
  const {
    onProgress: _progress,
    onGame: _game,
    signal: _signal,
    entrants,
    ...request
  } = given ?? {};
  return encodeOwn({
    ...request,
    entrants: Array.isArray(entrants) ? entrants.map(entrantWithTextCode) : entrants,
  });
}

/**
 * Plays entrants against each other without a clock, with each seed from every side. An entrant that
 * fails loses. It rejects if the request is faulty, or if the game throws.
 */
export async function runSeries<M extends AnyManifest>(
  source: types.SeriesSource<M>,
  request: types.SeriesRequest<NoInfer<M>>,
): Promise<types.SeriesResult> {
  const encoded = encodeRequest(request);
  const game = await bind(source);
  const series = translated(() => new native.Series(game.host, game.callback, encoded));
  try {
    await playOut(game, series, request);
    const tables = series.result();
    const toCsv = (table = 'standings'): string => translated(() => tables.csv(String(table)));
    const result = JSON.parse(tables.json()) as types.SeriesResult;
    return Object.defineProperty(result, 'toCsv', { value: toCsv });
  } finally {
    series.close();
  }
}

/** Plays the game `number` of a series again, from 0, and gives its replay and its policies' logs. */
export async function replaySeriesGame<M extends AnyManifest>(
  source: types.SeriesSource<M>,
  request: types.SeriesRequest<NoInfer<M>>,
  number: number,
): Promise<types.ReplayedGame<M>> {
  const encoded = encodeRequest(request);
  const game = await bind(source);
  const only = encodeOwn(number ?? null);
  const series = translated(() => new native.Series(game.host, game.callback, encoded, only));
  try {
    await playOut(game, series, {});
    return JSON.parse(series.replayedGame()) as types.ReplayedGame<M>;
  } finally {
    series.close();
  }
}
