// The ways into the sandbox, behind one interface: `load(case)`, then `call(json)`.

import { loadPolicy } from 'playerthree/policy';
import { startC } from './programs.mjs';

function node(method) {
  let instance;
  return {
    async load({ runtime, code, limits, seed, matchData }) {
      instance?.dispose();
      const loaded = await loadPolicy(runtime, code, limits, { seed, matchData: matchData && JSON.parse(matchData) });
      ({ instance } = loaded);
      return { ...loaded, detail: instance?.detail };
    },
    async call(json) {
      const result = await instance[method](JSON.parse(json));
      return { ...result, dead: instance.dead };
    },
    stop: () => instance?.dispose(),
  };
}

function c() {
  const driver = startC('driver');
  return {
    load: ({ runtime, code, limits, seed, matchData }) =>
      driver.ask({ load: { runtime, hex: Buffer.from(code).toString('hex'), limits, seed, matchData } }),
    call: (json) => driver.ask({ json }),
    write: (writes) => driver.ask({ writes }),
    stop: driver.stop,
  };
}

export const routes = { 'Node call': () => node('call'), 'Node callSync': () => node('callSync'), C: c };
