// One entry must not hold up the ladder, or escape its losses.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPlayerThreeHost } from 'playerthree/host';
import { runSeries } from 'playerthree/series';
import { Arena, arenaDefinition } from '../support/arena.mjs';
import { js, LADDER, risky, TWO_TEAMS, withLadder } from '../support/entrants.mjs';
import { eventually, mover, withPool } from '../support/servers.mjs';

/** Each of `artifacts` is published by an owner of its own. */
async function ladderOf(context, artifacts, Game = Arena) {
  const definition = arenaDefinition(Game);
  withPool(definition.manifest, withLadder);
  const host = createPlayerThreeHost({ definition, teams: TWO_TEAMS });
  context.after(() => host.dispose());
  const [ids, owners, warnings] = [[], [], []];
  host.onTrace((trace) => warnings.push(trace));
  await host.ready;
  async function enter(artifact) {
    const owner = `owner-no-${ids.length}`;
    await host.commanders.ensure(owner);
    const identity = {
      name: 'Ada',
      kind: 'agent',
      roles: ['captain'],
      isolation: { independentSessions: false },
    };
    const { id } = await host.commanders.create(owner, identity);
    assert.ok((await host.commanders.deploy(owner, id, 'captain', artifact)).ok);
    ids.push((await host.commanders.publish(owner, id, 'captain')).policyId);
    owners.push({ owner, id });
  }
  for (const artifact of artifacts) await enter(artifact);
  const counted = (matches) => eventually(() => host.ladder.activity().counted >= matches);
  return { host, ladder: host.ladder, ids, owners, warnings, counted, enter };
}

const USUAL = [risky(0.2), risky(0.3), risky(0.4)];

class Fragile extends Arena {
  apply(seat, intent, context) {
    if (intent.x === 7) throw new Error('apply is broken');
    this.isBroken ||= intent.x === 8;
    return super.apply(seat, intent, context);
  }

  step() {
    if (this.isBroken) throw new Error('step is broken');
    super.step();
  }
}

test('an intent on which the game throws is refused, and the match counts', async (context) => {
  const escaping = js(`const think = () => [{ kind: 'move', x: 7 }, { kind: 'move', x: 9 }];`);
  const { ladder, ids, counted } = await ladderOf(context, [escaping, risky(0)], Fragile);
  await ladder.start(LADDER);
  await counted(3);
  assert.ok(ladder.entry(ids[0]).losses >= 3);
});

test('an entry that breaks the game sits out, and the others go on', async (context) => {
  const { ladder, warnings, counted } = await ladderOf(context, [mover(8), ...USUAL], Fragile);
  await ladder.start(LADDER);
  await counted(100);
  assert.ok(warnings.length > 0 && warnings.length < 12, `${warnings.length} matches were dropped`);
  assert.match(JSON.stringify(warnings[0]), /ladder_match_dropped.*step is broken/);
});

test('a match that goes on and on takes only one place', async (context) => {
  // The first match has only the two that never give up to choose from.
  const { ladder, ids, counted, enter } = await ladderOf(context, [risky(0), risky(0)]);
  await ladder.start({ maxTicks: 1e9, matchesAtOnce: 2 });
  await eventually(() => ladder.activity().underWay === 1);
  for (const artifact of USUAL) await enter(artifact);
  await counted(60);
  const played = ids.map(ladder.entry).map(({ wins, draws, losses }) => wins + draws + losses > 0);
  assert.deepEqual(played, [false, false, true, true, true]);
});

test("a ladder's fuel limits its entries", async (context) => {
  const costly = risky(0, 'for (let step = 0; step < 20000; step++);');
  const { ladder, ids, counted } = await ladderOf(context, [costly, risky(0.5)]);
  await ladder.start({ ...LADDER, fuel: 100_000 });
  await counted(1);
  assert.deepEqual([ladder.entry(ids[0]).wins, ladder.entry(ids[1]).losses], [0, 0]);
});

test('entries that all fail lose, and gain no rating', async (context) => {
  const failing = js(`function think({ x }) { if (x > 0) throw new Error('no'); return []; }`);
  // It passes its probe, and then fails in every call.
  let x = 0;
  class Changed extends Arena {
    report = () => x;
  }
  const { ladder, ids, counted } = await ladderOf(context, [failing, failing], Changed);
  x = 1;
  await ladder.start(LADDER);
  await counted(2);
  for (const { wins, draws, losses, rating } of ids.map(ladder.entry))
    assert.deepEqual([wins, draws, losses >= 2, rating], [0, 0, true, 0]);
});

test('a new start does not wait for the old pace', async (context) => {
  const { ladder, counted } = await ladderOf(context, USUAL);
  await ladder.start({ ...LADDER, matchesPerMinute: 0.01 });
  await counted(1);
  await ladder.start(LADDER);
  assert.ok(await counted(5));
});

test("a stored version plays with its commander's mandate", async (context) => {
  const stances = new Set();
  class Listening extends Arena {
    setSeatInfo({ role }, { controller, mandate }) {
      if (role === 'captain' && controller === 'policy') stances.add(mandate.directive.stance);
    }
  }
  const {
    host,
    owners: [commander],
  } = await ladderOf(context, [risky(0.5)], Listening);
  const stance = host.definition.manifest.directive.fields.stance.values.at(-1);
  await host.commanders.update(commander.owner, commander.id, {
    mandate: { directive: { stance } },
  });
  stances.clear();
  await runSeries(host, {
    entrants: [
      { name: 'stored', commander },
      { name: 'bot', bot: 'easy' },
    ],
    games: 2,
  });
  assert.deepEqual([...stances], [stance]);
});
