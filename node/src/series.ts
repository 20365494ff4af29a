// `playerthree/series`: which of some bots is the strongest, and how sure that is.

export { PlayerThreeError } from './addon/errors.js';
export { replaySeriesGame, runSeries } from './series/run.js';
export type * from './series/types.js';
