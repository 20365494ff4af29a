// The JS engines of Node behind one interface. Each is imported only when asked for, so that a process can hold just one.
//
// Each gives a function that loads a source as {call, dispose}, where `call` takes an object and gives the intents.

export const ENGINES = {
  async 'isolated-vm'() {
    const { isolateFor } = await import('../peers/isolate.mjs');
    return (code, cachedData) => {
      const { byText, dispose } = isolateFor(code, cachedData);
      return { call: byText, dispose };
    };
  },
  async quickjs() {
    const { peerFor } = await import('../peers/quickjs.mjs');
    return (code) => {
      const peer = peerFor(code);
      return { call: (object) => JSON.parse(peer(JSON.stringify(object))), dispose: peer.dispose };
    };
  },
  async Node() {
    const { intentsOf, load } = await import('./ours.mjs');
    return async (code) => {
      const instance = await load(code);
      return {
        call: (object) => intentsOf(instance.callSync(object)),
        dispose: () => instance.dispose(),
      };
    };
  },
};

let edition = 0;

/** The policy with a source that no cache has seen. */
export const newEdition = (code) => Buffer.from(`var edition = ${++edition};\n${code}`).toString();
