// `playerthree`: all of `/schema`, `/manifest`, `/control`, `/protocol` and `/signals`, and a few
// helpers.

import { native } from './addon/native.js';

export { PlayerThreeError, type ErrorCode, type InvalidDetail } from './addon/errors.js';
export * from './control.js';
export type * from './events/trace.js';
export type * from './host/types.js';
export type * from './library/types.js';
export * from './manifest.js';
export { composePolicy } from './manifest/compose.js';
export { mergeMatchOptions } from './manifest/match-options.js';
export { buildBriefing, servedSkills, surfaceHash, topicPage } from './mcp/guide.js';
export type * from './protocol.js';
export { canonicalJson } from './protocol/canonical-json.js';
export * from './schema.js';
export * from './signals.js';

/** The library's version. */
export const version: string = native.version();
