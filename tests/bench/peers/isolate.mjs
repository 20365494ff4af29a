// isolated-vm at its best: synchronous calls, with no timeout and no guard.

import ivm from 'isolated-vm';

const BY_COPY = { arguments: { copy: true }, result: { copy: true } };
const ENTRY =
  "(input) => (typeof input === 'string' ? JSON.stringify(think(JSON.parse(input))) : think(input))";

const sourceOf = (code) => `function log() {}\n${code}\nglobalThis.init?.(null);\n${ENTRY}`;

/** Two functions from an observation to the policy's intents. Which is faster depends on the observation. */
export function isolateFor(code, cachedData) {
  const isolate = new ivm.Isolate();
  const script = isolate.compileScriptSync(sourceOf(code), { cachedData });
  if (script.cachedDataRejected) throw new Error('V8 refused its code cache');
  const entry = script.runSync(isolate.createContextSync(), { reference: true });
  return {
    byText: (observation) => JSON.parse(entry.applySync(undefined, [JSON.stringify(observation)])),
    byCopy: (observation) => entry.applySync(undefined, [observation], BY_COPY),
    dispose: () => isolate.dispose(),
  };
}

/** V8's code cache, which speeds up another load of the same source. */
export function cachedDataFor(code) {
  const isolate = new ivm.Isolate();
  const { cachedData } = isolate.compileScriptSync(sourceOf(code), { produceCachedData: true });
  isolate.dispose();
  return cachedData;
}
