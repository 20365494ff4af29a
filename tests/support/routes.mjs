// The ways into the sandbox, behind one interface: `build(artifact, limits, manifest?)`, `load(case)`, then `call(json)`, `snapshot()`, `save()` and `restore(bytes)`.

import { buildPolicy, engineId, loadPolicy } from 'playerthree/policy';
import { startC } from './programs.mjs';

function node(method) {
  let instance;
  return {
    async build(artifact, limits, manifest) {
      const { code, sourceMap, error } = await buildPolicy(artifact, limits, manifest);
      return error ? { error } : { code: Buffer.from(code), sourceMap };
    },
    async load({ runtime, code, limits, seed, matchData, fuel, sourceMap }) {
      instance?.dispose();
      const loaded = await loadPolicy(runtime, code, limits, {
        seed,
        fuel,
        sourceMap,
        matchData: matchData && JSON.parse(matchData),
      });
      ({ instance } = loaded);
      return { ...loaded, detail: instance?.detail, engineId };
    },
    async call(json) {
      const result = await instance[method](JSON.parse(json));
      return { ...result, dead: instance.dead };
    },
    snapshot: async () => instance.snapshot(),
    save: async () => instance.save(),
    restore: async (bytes) => instance.restore(bytes),
    stop: () => instance?.dispose(),
  };
}

export function routeInC(platform, program = 'driver') {
  const driver = startC(program, platform);
  async function orThrow(request) {
    const { error, hex } = await driver.ask(request);
    if (error)
      throw Object.assign(new Error(error.message), { code: error.code, reason: error.message });
    return hex && Buffer.from(hex, 'hex');
  }
  return {
    async build({ code = '', modules = {}, ...rest }, limits, manifest) {
      const { hex, sourceMap, error } = await driver.ask({
        build: {
          ...rest,
          hex: Buffer.from(code).toString('hex'),
          modules: Object.entries(modules),
          limits,
          manifest: JSON.stringify(manifest),
        },
      });
      return error
        ? { error }
        : { code: Buffer.from(hex, 'hex'), sourceMap: sourceMap || undefined };
    },
    load: ({ runtime, code, limits, seed, matchData, fuel, sourceMap }) =>
      driver.ask({
        load: {
          runtime,
          hex: Buffer.from(code).toString('hex'),
          limits,
          seed,
          matchData,
          fuel,
          sourceMap,
        },
      }),
    call: (json) => driver.ask({ json }),
    write: (writes) => driver.ask({ writes }),
    snapshot: () => orThrow({ snapshot: true }),
    save: () => orThrow({ save: true }),
    restore: (bytes) => orThrow({ restore: Buffer.from(bytes).toString('hex') }),
    setWorkers: (workers) => orThrow({ workers }),
    shutDown: () => orThrow({ shutdown: true }),
    process: driver.process,
    stop: driver.stop,
  };
}

export const routes = {
  'Node call': () => node('call'),
  'Node callSync': () => node('callSync'),
  C: () => routeInC(),
};
