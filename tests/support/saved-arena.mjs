// A match of the arena with something in every part of a save. As a program, it resumes the save on its
// standard input, plays on, and prints the result.

import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createPlayerThreeHost } from 'playerthree/host';
import { Arena, arenaDefinition } from './arena.mjs';
import { wasmMover } from './servers.mjs';

export const RED = ['red', 'captain'];
export const BLUE = ['blue', 'captain'];
export const counter = (step) => ({
  runtime: 'js',
  code: `let n = 0;
    const think = () => (log('n ' + n), [{ kind: 'move', x: ((n += ${step}) + Math.floor(Math.random() * 3)) % 8 }]);`,
});

export const arenaFrom = (state) => Object.assign(new Arena({ seed: 0 }), structuredClone(state));

export function hostAt(nowMs, definition = arenaDefinition(), options = {}) {
  const host = createPlayerThreeHost({ definition, ...options });
  host.setTime(nowMs);
  return host;
}

/** Plays to tick 5. */
export async function begin() {
  let game;
  const host = hostAt(1_000_000, {
    ...arenaDefinition(),
    create: (setup) => (game = new Arena(setup)),
  });
  const match = host.createMatch({
    seed: 11,
    realtime: false,
    alliances: { east: ['red'], west: ['blue', 'green'] },
    controllers: { red: { scout: 'agent' }, blue: { captain: 'policy' } },
    assignments: [{ team: 'red', role: 'captain', owner: 'Zoë', kind: 'policy' }],
  });
  await match.seat(...RED).policyDeploy(counter(1));
  await match.seat(...RED).policyDeploy(counter(3));
  await match.seat(...BLUE).policyDeploy(wasmMover(5));
  match.setMandate(...RED, {
    autonomy: 'supervised',
    directive: { stance: 'bold' },
    whenAbsent: 'hold',
  });
  match.setScopes(...BLUE, ['act']);
  await match.step(3);
  match.forfeit('green');
  await match.seat(...RED).act([{ kind: 'signal', signal: { kind: 'scan', x: 4, to: 'team' } }]);
  const scout = host.seatControl(match.mintSeatToken('red', 'scout'));
  await scout.sequence({
    steps: [4, 8].map((ticks) => ({ in: ticks, intents: [{ kind: 'hold' }] })),
  });
  await match.step(2);
  return { host, match, game };
}

/** Plays on, and gives all that can be seen afterwards. */
export async function finish(match) {
  await match.step(4);
  const signals = match.view('red').signals;
  await match.step(6);
  const { version, calls, logs } = match.status(...RED).policy;
  const rollback = await match.seat(...RED).policyRollback(1);
  await match.step(10);
  const { checks: _, ...replay } = match.replay();
  return {
    signals,
    policy: { version, calls, logs, rolledBackTo: rollback.version },
    seats: match.seats(),
    lastSeenByGreen: await match.seat('green', 'captain').observe(),
    hash: match.debugView().hash,
    replay,
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const host = hostAt(9_000_000_000);
  const match = await host.resumeMatch(readFileSync(0), arenaFrom(JSON.parse(process.argv[2])), {
    realtime: false,
  });
  console.log(JSON.stringify([await finish(match), match.replay()]));
  await host.dispose();
}
