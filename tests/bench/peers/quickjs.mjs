// quickjs-emscripten at its best: no interrupt handler, no memory limit, no guard and no thread.

import { getQuickJS } from 'quickjs-emscripten';

const quickjs = await getQuickJS();

/** A function from an observation to the policy's intents, both as JSON text. Its `dispose` frees the instance. */
export function peerFor(code, matchData = null) {
  const context = quickjs.newContext();
  const source = `function log() {}\n${code}
    globalThis.init?.(${JSON.stringify(matchData)});
    (text) => JSON.stringify(think(JSON.parse(text)))`;
  const entry = context.unwrapResult(context.evalCode(source));
  const call = (text) =>
    context.newString(text).consume((argument) => {
      return context
        .unwrapResult(context.callFunction(entry, context.undefined, argument))
        .consume(context.getString);
    });
  function dispose() {
    entry.dispose();
    context.dispose();
  }
  return Object.assign(call, { dispose });
}
