// `playerthree/policy`: the sandbox on its own, with no manifest or match.

export type { PolicyLimits, PolicyRuntime } from './manifest/types.js';
export * from './sandbox/build.js';
export * from './sandbox/policy.js';
export * from './sandbox/process.js';
export type * from './sandbox/types.js';
