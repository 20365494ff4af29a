// Players of the arena whose strengths are known, and ladders of them.

import { eventually } from './servers.mjs';

export const js = (code) => ({ runtime: 'js', code });

/** It gives up with this chance in each call, so a lower one is stronger. */
export const risky = (chance, extra = '') =>
  js(
    `function think() { ${extra} return Math.random() < ${chance} ? [{ kind: 'move', x: 9 }] : []; }`,
  );

export const captain = (name, artifact) => ({ name, roles: { captain: { artifact } } });

export const TWO_TEAMS = ['red', 'blue'];
export const LADDER = { teams: TWO_TEAMS, maxTicks: 200 };

export function withLadder(manifest) {
  manifest.control.ladder = {};
}

/** Gives a new commander of `owner`, with the `policyId` of its entry. */
export async function publish(server, owner, artifact, identity) {
  const commander = await server.enlist(owner, identity);
  await commander.ask('deploy', { role: 'captain', artifact });
  return { ...commander, ...(await commander.ask('publish', { role: 'captain' })) };
}

export const counted = async (server) => (await server.run('ladder.activity')).counted;

/** Has the host count at least `matches` more, and stop. */
export async function playLadder(server, matches, options = {}) {
  const goal = (await counted(server)) + matches;
  await server.run('ladder.start', { ...LADDER, ...options });
  await eventually(async () => {
    for (let polls = 0; polls < 20; polls++) await server.poll();
    return (await counted(server)) >= goal;
  });
  await server.run('ladder.stop');
}
