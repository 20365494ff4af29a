// `playerthree/manifest`: how a game describes itself, and what it implements.

export type * from './game/types.js';
export * from './generated/constants.js';
export * from './manifest/define.js';
export type * from './manifest/types.js';
export type * from './manifest/written.js';
