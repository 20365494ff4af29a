// Playback fails where a game departs from its record, and only there.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { checkDeterminism, createPlayerThreeHost, replayMatch } from 'playerthree/host';
import { CrystalRush, definition as rush } from '../../examples/typescript/dist/game.js';
import { inRepo, startC } from '../support/programs.mjs';
import { Cards, cardsDefinition } from './cards.mjs';

const DEPARTS = 'playerthree/replay: the game departs from the record at tick';
const departure = (rest) => ({ code: 'invalid', message: `${DEPARTS} ${rest}` });
const released = (name) =>
  JSON.parse(gunzipSync(readFileSync(inRepo(`tests/cases/replays/0.1.0/${name}.json.gz`))));

class Reshuffled extends Cards {
  static multiplier = 48_271;
}

/** It accepts every card as before, and scores those from the 21st on differently. */
class Rescored extends Cards {
  worth(x) {
    return this.played < 20 ? x : x + 1;
  }
}

async function record(context, definition, ticks, options) {
  const host = createPlayerThreeHost({ definition, teams: ['red', 'blue'] });
  context.after(() => host.dispose());
  const traces = [];
  host.onTrace((trace) => traces.push(trace));
  const match = host.createMatch({ seed: 1, realtime: false, ...options });
  await match.step(ticks);
  return { match, traces, replay: match.replay() };
}

async function rushInC(context) {
  const c = startC('replays');
  context.after(c.stop);
  await c.ask({ manifest: rush.manifest });
  return c;
}

for (const hasTurns of [false, true]) {
  const cards = (Game) => cardsDefinition(Game, { hasTurns });
  const kind = hasTurns ? 'turn-based' : 'real-time';

  test(`a changed shuffle fails at the first card that is refused: ${kind}`, async (context) => {
    const { replay } = await record(context, cards(), 52);
    assert.deepEqual(replayMatch(cards(), replay).outcomes, { red: 'loss', blue: 'win' });
    assert.throws(
      () => replayMatch(cards(Reshuffled), replay),
      departure(
        '0: it refuses as blocked the intent of red/captain in entry 4, which was accepted',
      ),
    );
  });

  test(`a match that the host ended plays back: ${kind}`, async (context) => {
    const { match } = await record(context, cards(), 20);
    match.end('draw');
    assert.equal(replayMatch(cards(), match.replay()).adapter.played, 20);
  });

  test(`the order of keys and the sign of zero do not count: ${kind}`, async (context) => {
    class Rewritten extends Cards {
      observe(seat) {
        const { hand, score, toMove } = super.observe(seat);
        return { toMove, score: score || -0, hand };
      }
    }
    const { replay } = await record(context, cards(), 52);
    assert.equal(replayMatch(cards(Rewritten), replay).adapter.played, 52);
  });
}

test('a change that refuses nothing is found at its tick, and earlier ticks can be seen', async (context) => {
  const cards = (Game) => cardsDefinition(Game, { hasTurns: true });
  const { replay } = await record(context, cards(), 52);
  const wanted = departure('21: the observation of a seat differs');
  const playback = replayMatch(cards(Rescored), replay, 3);
  for (const tick of [undefined, 21, 40]) {
    assert.throws(() => playback.seek(tick), wanted);
    assert.equal(playback.seek(20).adapter.played, 20);
  }
  assert.throws(() => checkDeterminism(cards(Rescored), replay), wanted);
});

test('a real-time game is compared one seat at a time', async (context) => {
  const { replay } = await record(context, cardsDefinition(), 52);
  assert.throws(
    () => replayMatch(cardsDefinition(Rescored), replay),
    departure('24: the observation of red/scout differs'),
  );
});

test('a digest that fails is not traced, and the replay plays', async (context) => {
  class Blind extends Cards {
    observe() {
      throw new Error('broken');
    }
  }
  const nobody = { captain: 'none', scout: 'none' };
  const { replay, traces } = await record(context, cardsDefinition(Blind), 500, {
    controllers: { red: nobody, blue: nobody },
  });
  assert.deepEqual(traces, []);
  assert.equal(replayMatch(cardsDefinition(), replay).adapter.tick, 500);
});

test('replays from 0.1.0 play, one that the host ended too', async (context) => {
  for (const [name, played] of [
    ['cards', 52],
    ['cards-ended', 20],
  ])
    assert.equal(replayMatch(cardsDefinition(), released(name)).adapter.played, played);
  const replay = released('rush');
  assert.deepEqual(replayMatch(rush, replay).outcomes, { red: 'win', blue: 'loss' });
  const c = await rushInC(context);
  assert.deepEqual(await c.ask({ replay, seeks: [-1] }), { seeks: [{ tick: 275 }] });
});

test('a replay from 0.1.0 fails by outcome', () => {
  assert.throws(
    () => replayMatch(cardsDefinition(Reshuffled), released('cards')),
    departure(
      '0: from there it refuses 36 of 52 intents, and at the last tick the outcome of red is running, where the record has loss',
    ),
  );
  class Reversed extends Cards {
    worth = (x) => 51 - x;
  }
  assert.throws(
    () => replayMatch(cardsDefinition(Reversed), released('cards')),
    departure('52: the outcome of red is win, and the record has loss'),
  );
  class Shorter extends Cards {
    outcome = () => (this.played < 30 ? 'running' : 'draw');
  }
  assert.throws(
    () => replayMatch(cardsDefinition(Shorter), released('cards')),
    departure('30: the outcome of red is draw, and the record has it playing on until tick 50'),
  );
});

test('Crystal Rush has the same checks in C and in Node, and its replays play in both', async (context) => {
  const c = await rushInC(context);
  for (const seed of [1, 2, 3]) {
    const { replay } = await record(context, rush, 2000, { seed });
    assert.deepEqual(await c.ask({ settings: { seed }, ticks: 2000 }), { replay });
    assert.deepEqual(replayMatch(rush, replay).outcomes, replay.outcomes);
    assert.deepEqual(await c.ask({ replay, seeks: [-1] }), { seeks: [{ tick: replay.ticks }] });
  }
});

test('Crystal Rush on another map departs at the same tick in C and in Node', async (context) => {
  const c = await rushInC(context);
  const replay = { ...(await record(context, rush, 2000)).replay, seed: 2 };
  const error = departure('1: the observation of red/captain differs');
  assert.throws(() => replayMatch(rush, replay), error);
  assert.deepEqual((await c.ask({ replay, seeks: [-1, 0, 1, 0] })).seeks, [
    { error, tick: 1 },
    { tick: 0 },
    { error, tick: 1 },
    { tick: 0 },
  ]);
});

test('a late change to Crystal Rush is found within 40 rounds', async (context) => {
  class Generous extends CrystalRush {
    step() {
      super.step();
      if (this.tick === 100) this.game.score.blue++;
    }
  }
  const changed = { ...rush, create: (setup) => new Generous(rush.create(setup).game) };
  const { replay } = await record(context, rush, 2000);
  assert.throws(
    () => replayMatch(changed, replay),
    departure('102: the observation of red/captain differs'),
  );
});
