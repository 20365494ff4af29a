// A review shows what a policy was really given. Each policy here logs its observation.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createPlayerThreeHost } from 'playerthree/host';
import { defineManifest } from 'playerthree/manifest';
import { t } from 'playerthree/schema';

const COUNT = t.int(0, 1e6);
const EVENT = t.obj({ tick: COUNT, kind: t.enum(['bell']) });
const BOTH = ['red', 'blue'];
/** Who is to move in a tick, in order, and whether they move at once. */
const TURNS = {
  'alternating turns': { due: (tick) => [BOTH[tick % 2]] },
  'three moves in a turn': { due: (tick) => Array(3).fill(BOTH[tick % 2]) },
  'simultaneous turns': { due: () => BOTH, isAtOnce: true },
};

function auction(turns) {
  const manifest = defineManifest({
    id: 'auction',
    ...(!turns && { tickRate: 20 }),
    teams: t.enum(BOTH),
    observation: t.obj({ pot: COUNT, bids: COUNT, lot: t.str(9), events: t.list(EVENT, 99) }),
    observationScope: { sections: t.enum(['lot']), defaults: { player: [] } },
    event: EVENT,
    intents: { bid: { params: { n: t.int(0, 9) } } },
    control: {
      ...(turns && { turns: {} }),
      policy: { msPerCall: 1000, ...(!turns && { hz: 5 }) },
      practice: {},
    },
  });
  const create = () => ({
    tick: 0,
    pot: 0,
    bids: { red: 0, blue: 0 },
    due: turns?.due(0) ?? [],
    step() {
      this.due = turns?.due(++this.tick) ?? (this.tick++, []);
    },
    events: () => [],
    observe({ team }, since, detail) {
      const ticks = Array.from({ length: this.tick - since }, (_, at) => since + 1 + at);
      const events = ticks.map((tick) => ({ tick, kind: 'bell' }));
      return { pot: this.pot, bids: this.bids[team], lot: detail.join(), events };
    },
    apply({ team }, { n }) {
      this.due = this.due.toSpliced(this.due.indexOf(team), 1);
      this.pot += n;
      this.bids[team]++;
      return { ok: true };
    },
    outcome() {
      return this.tick >= (turns ? 12 : 400) ? 'draw' : 'running';
    },
    ...(turns && {
      defaultMove: () => ({ kind: 'bid', n: 0 }),
      toMove() {
        const teams = turns.isAtOnce ? this.due : this.due.slice(0, 1);
        return teams.map((team) => ({ team, role: 'player' }));
      },
    }),
  });
  return { manifest, create, createBot: () => ({ think: () => [{ kind: 'bid', n: 5 }] }) };
}

async function start(context, turns) {
  const host = createPlayerThreeHost({ definition: auction(turns) });
  context.after(() => host.dispose());
  await host.ready;
  async function enlist(owner, body) {
    await host.commanders.ensure(owner);
    const kind = turns ? 'policy' : 'agent';
    const { id } = await host.commanders.create(owner, {
      name: 'A',
      kind,
      roles: ['player'],
      isolation: { independentSessions: true },
    });
    const code = `const detail = ['lot']; function think(obs) { log(obs); ${body} }`;
    assert.ok((await host.commanders.deploy(owner, id, 'player', { runtime: 'js', code })).ok);
    const ask = (method) => (request) =>
      host.commanders[method](owner, id, { role: 'player', ...request });
    const seat = (team) => ({ team, role: 'player', owner, kind, commander: { id } });
    return { practice: ask('practice'), review: ask('review'), seat };
  }
  return { host, enlist };
}

const BID = `return [{ kind: 'bid', n: 2 }];`;
const ticksOf = (rows) => rows.map(({ tick }) => tick);

function assertAsLogged(rows) {
  const calls = rows.filter(({ logs }) => logs);
  assert.ok(calls.length > 1);
  for (const { tick, logs, observation } of calls)
    assert.deepEqual([tick, observation], [tick, JSON.parse(logs[0])]);
}

for (const [name, turns] of Object.entries({ ...TURNS, 'real time': undefined }))
  test(`in a match and in practice: ${name}`, async (context) => {
    const { host, enlist } = await start(context, turns);
    const [ada, bob] = [await enlist('owner-ada', BID), await enlist('owner-bob', BID)];
    const assignments = [ada.seat('red'), bob.seat('blue')];
    const match = host.createMatch({ realtime: false, assignments });
    while (!match.over) await match.step(1);
    for (const player of [ada, bob])
      assertAsLogged((await player.review({ to: 12, every: 1 })).rows);
    await ada.practice({ opponent: 'default', ticks: 12 });
    assertAsLogged((await ada.review({ every: 1 })).rows);
  });

test('of several calls in a tick, the one that failed is shown', async (context) => {
  const { enlist } = await start(context, TURNS['three moves in a turn']);
  const ada = await enlist('owner-ada', `if (obs.bids === 7) throw 1; ${BID}`);
  await ada.practice({ opponent: 'default', ticks: 6 });
  const { rows } = await ada.review({ onlyErrors: true });
  assert.deepEqual([ticksOf(rows), rows[0].observation.bids], [[4], 7]);
  assert.deepEqual(
    rows[0].intents.map(({ intent, source }) => [intent.n, source === undefined]),
    [
      [2, true],
      [0, false],
      [2, true],
    ],
  );
});

test("observations fall on the policy's calls, and intents keep their order", async (context) => {
  const { enlist } = await start(context);
  const ada = await enlist(
    'owner-ada',
    `return obs.pot ? [1, 77, 2].map((n) => ({ kind: 'bid', n })) : [];`,
  );
  await ada.practice({ opponent: 'default', ticks: 14 });
  const { rows } = await ada.review({ from: 2, to: 12, show: ['observation', 'intents'] });
  assert.deepEqual(ticksOf(rows.filter(({ observation }) => observation)), [4, 8, 12]);
  assert.deepEqual(
    rows[1].intents.map(({ intent }) => intent.n),
    [1, 77, 2],
  );
});

test('refused intents push no error out', async (context) => {
  const { enlist } = await start(context);
  const body = `if (obs.events.at(-1)?.tick === 200) throw 1; return obs.pot ? Array(10).fill({ kind: 'bid', n: 77 }) : [];`;
  const ada = await enlist('owner-ada', body);
  await ada.practice({ opponent: 'default', ticks: 400 });
  const { rows, refusalsDropped } = await ada.review({ onlyErrors: true });
  assert.deepEqual(ticksOf(rows), [200]);
  assert.ok(refusalsDropped.from < 200 && refusalsDropped.to > 200);
});

test("a team's token does not reach a commander's other games", async (context) => {
  const { host, enlist } = await start(context);
  const ada = await enlist('owner-ada', BID);
  const { run } = await ada.practice({ opponent: 'default', ticks: 4 });
  const match = host.createMatch({ realtime: false, assignments: [ada.seat('red')] });
  await match.step(1);
  const team = host.seatControl(match.tokens.teams.red, 'player');
  for (const request of [{}, { run }])
    await assert.rejects(team.review(request), { code: 'invalid' });
  assert.equal((await ada.review({ run })).run, run);
});
