// Builds a policy through C and Node, checks that both give the same, and runs it.

import assert from 'node:assert/strict';
import { after } from 'node:test';
import { ROOMY } from './limits.mjs';
import { routes } from './routes.mjs';

const both = [routes.C(), routes['Node call']()];
after(() => both.forEach((route) => route.stop()));

/** The first file is the entry. */
export const modules = (files) => ({ runtime: 'js', modules: files, entry: Object.keys(files)[0] });

/** `{code, sourceMap}` or `{error}`. */
export async function build(artifact, { limits, manifest } = {}) {
  const [c, node] = await Promise.all(
    both.map((route) => route.build(artifact, { ...ROOMY, ...limits }, manifest)),
  );
  assert.deepEqual(c, node);
  return node;
}

async function callsOn(route, policy, observations) {
  const { error, detail } = await route.load(policy);
  if (error) return [{ error }];
  const calls = [];
  for (const observation of observations) {
    const { value, error, logs } = await route.call(JSON.stringify(observation));
    calls.push({ intents: value?.intents, error, logs: value?.logs ?? logs, detail });
  }
  return calls;
}

/** One `{intents, error, logs, detail}` for each observation, or one with the error of the build or the load. */
export async function runAll(artifact, observations, options = {}) {
  const built = options.isBuilt ? artifact : await build(artifact, options);
  if (built.error) return [built];
  const { limits, fuel, seed = 1, matchData } = options;
  const policy = {
    ...built,
    runtime: artifact.runtime,
    limits: { ...ROOMY, ...limits },
    fuel,
    seed,
    matchData: JSON.stringify(matchData),
  };
  const [c, node] = await Promise.all(both.map((route) => callsOn(route, policy, observations)));
  assert.deepEqual(c, node);
  return node;
}

export const run = async (artifact, observation = {}, options = {}) =>
  (await runAll(artifact, [observation], options))[0];

/** The intents of a policy that must not fail. */
export async function intentsOf(artifact, observation, options) {
  const { intents, error } = await run(artifact, observation, options);
  assert.equal(error, undefined);
  return intents;
}
