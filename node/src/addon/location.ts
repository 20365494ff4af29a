// ES modules have no `__filename`, so `scripts/build.mjs` writes another version of this file for
// bundlers.

/** The running file: this one, or the bundle that it is in. */
export const runningFile: string = __filename;
