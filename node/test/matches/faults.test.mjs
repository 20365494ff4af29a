// What the game's developer is told when the game itself is at fault.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPlayerThreeHost } from 'playerthree/host';
import { Arena, arenaDefinition, arenaHost } from '../../../tests/support/arena.mjs';

for (const hook of ['step', 'outcome']) {
  test(`when ${hook} keeps throwing on the clock, the match is halted, the game is told and a wait ends`, async (context) => {
    context.mock.method(process, 'emitWarning', () => {});
    class Failing extends Arena {
      [hook]() {
        throw new Error('broken');
      }
    }
    const definition = arenaDefinition(Failing);
    definition.manifest.tickRate = 100;
    const [host, traces] = [createPlayerThreeHost({ definition }), []];
    context.after(() => host.dispose());
    host.onTrace((trace) => traces.push(trace));
    const match = host.createMatch({ controllers: { red: { captain: 'agent' } } });
    const agent = host.seatControl(match.mintSeatToken('red', 'captain'));
    assert.equal((await agent.wait({ seconds: 60 })).outcome, 'running');
    assert.deepEqual(
      traces.map(({ channel, code }) => channel ?? code),
      [...Array(10).fill('step'), 'match_halted'],
    );
    assert.ok(traces.every(({ message }) => message.includes('broken')));
    await assert.rejects(agent.observe(), { code: 'forbidden' });
  });
}

test('a trace names the key, the value and the bounds, and an agent learns none of them', async (context) => {
  let extra;
  class Wrong extends Arena {
    observe(...args) {
      return { ...super.observe(...args), ...extra };
    }
  }
  const { host, create, traces } = arenaHost(context, arenaDefinition(Wrong));
  const agent = host.seatControl(create().mintSeatToken('red', 'captain'));
  const event = { tick: 1, kind: 'hit', team: 'red' };
  const cases = [
    [{ x: 12.5 }, 'not_integer at x: found 12.5; expected observation["x"]: number (integer 0..9)'],
    [
      { x: NaN },
      'type at x: found null, as which NaN and the infinities are written; expected observation["x"]: number (integer 0..9)',
    ],
    [
      { events: [event, { ...event, hp: 3 }] },
      'unknown_field at events[1].hp: found 3; expected observation["events"][number]: { tick; kind; team }',
    ],
    [
      { 'a\nb': [] },
      'unknown_field at "a\\nb": found an array of length 0; expected observation: { tick; team; x; events; signals }',
    ],
    [
      { team: 'p'.repeat(500) },
      `enum at team: found "${'p'.repeat(80)}"… (500 code points); expected observation["team"]: "red" | "blue" | "green"`,
    ],
  ];
  for (const [members, explanation] of cases) {
    extra = members;
    await assert.rejects(agent.observe(), {
      code: 'internal',
      reason: 'the game or its host failed',
    });
    assert.equal(
      traces.pop().message,
      `the game's observation does not fit the manifest: ${explanation}`,
    );
  }
});

test("the game's own arguments and its bots' intents are explained too", async (context) => {
  const { create, traces } = arenaHost(context, {
    ...arenaDefinition(),
    createBot: () => ({ think: () => [{ kind: 'hold', y: 2 }] }),
  });
  assert.throws(() => create({ options: { size: 10 } }), {
    reason: /range at size: found 10; expected .*1\.\.9/,
  });
  assert.throws(() => create({ viewHz: 0 }), { reason: /viewHz.*found 0$/ });
  await create().step();
  assert.match(
    traces[0].message,
    /bot of red captain was rejected: invalid: unknown_field at y: found 2; expected HoldIntent/,
  );
});

test('a tick that does not advance is warned of once, and keeps no wait open', async (context) => {
  class Stuck extends Arena {
    step() {}
  }
  const { create, traces, pass } = arenaHost(context, arenaDefinition(Stuck));
  const match = create();
  const waiting = match.seat('red', 'captain').wait({ seconds: 1 });
  await match.step(5);
  pass(1000);
  assert.equal((await waiting).tick, 0);
  assert.deepEqual(
    traces.map(({ kind, code }) => [kind, code]),
    [['warning', 'tick_stuck']],
  );
});
