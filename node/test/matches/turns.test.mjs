import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as turn, setTimeout as sleep } from 'node:timers/promises';
import { checkDeterminism, practiceLocal, replayMatch } from 'playerthree/host';
import {
  BlindTricks,
  CARDS,
  js,
  LenientTricks,
  NORTH,
  PLAYS_FIRST,
  REMEMBERS,
  SOUTH,
  SteplessTricks,
  StrictTricks,
  Tricks,
  tricksHost,
} from '../../../tests/support/tricks.mjs';

const CLOCK = { turns: { secondsPerMove: 60 } };
const mandate = (whenAbsent) => ({ autonomy: 'autonomous', directive: {}, whenAbsent });
const play = (card) => [{ kind: 'play', card }];
const all = (source) => Array(CARDS).fill(source);
const ended = (match) => new Promise((resolve) => match.onEnd(resolve));
const agentOf = (host, match, seat) => host.seatControl(match.mintSeatToken(...seat));
/** It passes its probe, and then does `failure` on each real move. */
const failing = (failure) =>
  js(
    `function think({ hand }) { if (hand.length === ${CARDS}) return [{ kind: 'play', card: hand[0] }]; ${failure} }`,
  );

for (const [Game, ticks] of [
  [Tricks, 2 * CARDS],
  [BlindTricks, CARDS],
  [SteplessTricks, 1],
]) {
  test(`in ${Game.name}, a policy is called once for each move, and the match replays`, async (context) => {
    const { create, definition, traces } = tricksHost(context, { Game });
    const { match, game } = create({ south: 'policy' });
    assert.equal((await match.seat(...SOUTH).policyDeploy(PLAYS_FIRST)).probe.calls, 1);
    await match.step(Infinity);
    assert.deepEqual(
      [match.over, match.tick, match.status(...SOUTH).policy.calls],
      [true, ticks, CARDS],
    );
    assert.deepEqual([game.sources('north'), game.sources('south')], [all('bot'), all('policy')]);
    assert.deepEqual(traces, []);

    const replay = match.replay();
    assert.deepEqual(replayMatch(definition, replay).adapter.state, game.state);
    assert.equal(checkDeterminism(definition, replay), null);
    assert.equal(
      checkDeterminism(definition, { ticks: 100, controllers: { north: { player: 'agent' } } }),
      null,
    );
    const practice = await practiceLocal(definition, {
      artifact: PLAYS_FIRST,
      opponent: definition.manifest.opponents.values[0],
      ticks: 100,
    });
    assert.deepEqual([practice.ticks, practice.policy.calls], [ticks, CARDS]);
  });
}

test('a policy is called again while it is to move and had an intent accepted', async (context) => {
  const { match } = tricksHost(context).create({ north: 'policy' });
  await match.seat(...NORTH).policyDeploy(
    js(`let calls = 0;
    const think = ({ hand }) => [++calls % 3 ? { kind: 'sort' } : { kind: 'play', card: hand[0] }];`),
  );
  await match.step(1);
  assert.deepEqual([match.tick, match.status(...NORTH).policy.calls], [1, 3]);
});

test('with fuel, two matches are the same', async (context) => {
  const { create } = tricksHost(context, { fuel: 10_000_000 });
  const results = [];
  for (const { match } of [create({ north: 'policy' }), create({ north: 'policy' })]) {
    await match.seat(...NORTH).policyDeploy(REMEMBERS);
    await match.step(Infinity);
    results.push([match.over, match.replay(), match.status(...NORTH).policy.maxFuel]);
  }
  assert.deepEqual(results[0], results[1]);
  assert.ok(results[0][0] && results[0][2] > 0);
});

test('step returns early for a human, whose move is shown before the next tick', async (context) => {
  const { match, game } = tricksHost(context, { Game: BlindTricks }).create({
    north: 'human',
    south: 'human',
  });
  const versions = [];
  match.onView('south', (version) => versions.push(version));
  await match.step(100);
  await match.seat(...NORTH).act(play(game.state.hands.north[0]));
  await match.step(100);
  assert.deepEqual(match.toMove(), [{ team: 'south', role: 'player', byHand: true }]);
  assert.deepEqual([match.tick, versions.length, match.view('south')], [0, 1, { played: 1 }]);
});

test('a match steps itself, and calls nothing of the game while it waits', async (context) => {
  let calls = 0;
  class Counting extends Tricks {
    toMove() {
      calls++;
      return super.toMove();
    }
  }
  const { host, create } = tricksHost(context, { Game: Counting });
  const { match, game } = create({ south: 'agent', realtime: true });
  const agent = agentOf(host, match, SOUTH);
  await agent.wait({ seconds: 30 });
  await sleep(20);
  const before = calls;
  await sleep(100);
  assert.equal(calls, before);

  const end = ended(match);
  for (let move = 0; move < CARDS; move++) {
    const { toMove, wake, observation } = await agent.wait({ seconds: 30 });
    assert.deepEqual([toMove, wake], [true, 'turn']);
    assert.deepEqual(await agent.act(play(observation.hand[0])), [{ ok: true }]);
  }
  await end;
  assert.deepEqual(game.sources('south'), all('agent'));
});

test('without a clock, nobody ever plays for an agent', async (context) => {
  const { host, create, pass } = tricksHost(context);
  const { match, game } = create({ north: 'agent' });
  await agentOf(host, match, NORTH).observe();
  pass(86_400_000);
  await match.step(5);
  assert.deepEqual([game.state.log, match.status(...NORTH).agentActive], [[], true]);
});

for (const [Game, whenAbsent, sources, outcome] of [
  [Tricks, 'policy', ['fallback'], 'running'],
  [Tricks, 'bot', ['fallback'], 'running'],
  [LenientTricks, 'hold', ['fallback'], 'running'],
  [StrictTricks, 'hold', [], 'loss'],
  [Tricks, 'hold', [], 'loss'],
]) {
  test(`in ${Game.name} with the mandate ${whenAbsent}, an agent keeps its move until its clock runs out`, async (context) => {
    const { host, create, pass, stopClock, definition } = tricksHost(context, {
      Game,
      control: CLOCK,
    });
    stopClock();
    const { match, game } = create({ north: 'agent' });
    match.setMandate(...NORTH, mandate(whenAbsent));
    const agent = agentOf(host, match, NORTH);
    pass(15_000);
    assert.equal((await agent.wait({ seconds: 5 })).secondsLeft, 45);
    // A refused move buys no time.
    await agent.act(play(99));
    pass(44_999);
    await match.step(5);
    assert.deepEqual([game.state.log, match.status(...NORTH).agentActive], [[], true]);
    pass(1);
    await match.step(5);
    assert.deepEqual([game.sources('north'), match.outcome('north')], [sources, outcome]);
    assert.deepEqual(replayMatch(definition, match.replay()).adapter.state, game.state);
  });
}

test('a clock runs out by itself in a match that steps itself', async (context) => {
  const { create } = tricksHost(context, {
    Game: LenientTricks,
    control: { turns: { secondsPerMove: 0.01 } },
  });
  const { match, game } = create({ north: 'human', realtime: true });
  await ended(match);
  assert.deepEqual(game.sources('north'), all('fallback'));
});

test('the mandate pause stops the match only once the clock has run out, and a return gives a new one', async (context) => {
  const { host, create, pass, stopClock } = tricksHost(context, {
    control: { ...CLOCK, pausable: { maxPauseSeconds: 100 } },
  });
  stopClock();
  const { match, game } = create({ north: 'agent' });
  match.setMandate(...NORTH, mandate('pause'));
  pass(59_000);
  assert.equal(match.paused(), null);
  pass(1000);
  assert.equal(match.paused().seats.length, 1);
  assert.equal((await agentOf(host, match, NORTH).wait({ seconds: 0 })).toMove, true);
  assert.equal(match.toMove()[0].deadline, 1_120_000);
  pass(60_000);
  pass(100_000);
  await match.step(1);
  assert.deepEqual(game.sources('north'), ['fallback']);
});

for (const [name, failure] of Object.entries({
  passes: 'return [];',
  throws: 'throw new Error("no");',
  'plays a card that it lacks': 'return [{ kind: "play", card: 99 }];',
  'never ends its turn': 'return [{ kind: "sort" }];',
  'never returns': 'for (;;);',
})) {
  test(`a policy that ${name} gets the default move or forfeits, and never the bot`, async (context) => {
    for (const controller of ['policy', 'agent']) {
      const strict = tricksHost(context, { Game: StrictTricks }).create({ north: controller });
      await strict.match.seat(...NORTH).policyDeploy(failing(failure));
      await strict.match.step(Infinity);
      assert.deepEqual(
        [strict.game.sources('north'), strict.match.outcome('south')],
        [['policy'], 'win'],
      );
    }
    const { match, game } = tricksHost(context, { Game: LenientTricks }).create({
      north: 'policy',
    });
    await match.seat(...NORTH).policyDeploy(failing(failure));
    await match.step(Infinity);
    const cards = game.state.log
      .filter((move) => move.team === 'north')
      .map((move) => move.card)
      .slice(1);
    assert.deepEqual([match.over, cards], [true, cards.toSorted((a, b) => a - b)]);
  });
}

test('sides that all fail at once draw, whatever their order', async (context) => {
  class Game extends BlindTricks {
    forfeit = StrictTricks.prototype.forfeit;
  }
  const { match } = tricksHost(context, { Game }).create({ north: 'none', south: 'policy' });
  await match.step(Infinity);
  assert.deepEqual([match.outcome('north'), match.outcome('south')], ['draw', 'draw']);
});

test('a match waits for a deploy that is under way', async (context) => {
  const { match, game } = tricksHost(context).create({ north: 'policy', realtime: true });
  await Promise.all([match.seat(...NORTH).policyDeploy(PLAYS_FIRST), ended(match)]);
  assert.deepEqual(game.sources('north'), all('policy'));
});

test('the probe is a real move, and shows nothing of the match to a seat that is not to move', async (context) => {
  const { match, game } = tricksHost(context).create({ north: 'human', south: 'policy' });
  const throws = js(
    'function think(obs) { if (obs.toMove) throw new Error("on a real move"); return []; }',
  );
  const tells = js('function think(obs) { log(JSON.stringify(obs)); return []; }');
  const seenBy = async (seat) =>
    JSON.parse((await match.seat(...seat).policyDeploy(tells)).probe.logs[0]);
  assert.match((await match.seat(...SOUTH).policyDeploy(throws)).error.message, /on a real move/);
  assert.deepEqual(await seenBy(NORTH), { hand: game.state.hands.north, toMove: true });
  const seen = await seenBy(SOUTH);
  assert.equal(seen.toMove, true);
  assert.notDeepEqual(seen.hand, game.state.hands.south);
  assert.deepEqual(game.state.log, []);
});

test('a wait has every event since the last result, also without a tick between them', async (context) => {
  const { host, create } = tricksHost(context, { Game: SteplessTricks });
  const { match, game } = create({ north: 'agent', south: 'agent' });
  const [north, south] = [NORTH, SOUTH].map((seat) => agentOf(host, match, seat));
  await north.briefing();
  const seen = [];
  for (let trick = 0; trick < 3; trick++) {
    await north.act(play(game.state.hands.north[0]));
    await south.act(play(game.state.hands.south[0]));
    seen.push(...(await north.wait({ seconds: 30 })).events.map((event) => event.card));
  }
  assert.deepEqual(
    seen,
    game.state.log.map((move) => move.card),
  );
});

test('a wait that is not for a move ends on the wall clock, within 50 seconds', async (context) => {
  const { host, create, pass, stopClock } = tricksHost(context);
  stopClock();
  const { match } = create({ north: 'human', south: 'agent' });
  const wait = agentOf(host, match, SOUTH).wait({ seconds: 60 });
  pass(47_999);
  assert.equal(await Promise.race([wait, turn('open')]), 'open');
  pass(1);
  assert.deepEqual(await wait, { phase: 'match', tick: 0, outcome: 'running', events: [] });
});

for (const [listed, reason] of [
  [[{ team: 'east', role: 'player' }], /toMove.*team.*east/],
  [[{ team: 'north', role: 'dealer' }], /toMove.*role.*dealer/],
  [undefined, /toMove/],
]) {
  test(`a toMove of ${JSON.stringify(listed)} fails the step and changes nothing`, async (context) => {
    const { match, game } = tricksHost(context).create();
    await match.step(1);
    const before = [structuredClone(game.state), match.replay()];
    game.toMove = () => listed;
    await assert.rejects(match.step(1), { code: 'game_failed', reason });
    assert.deepEqual([game.state, match.replay()], before);
    delete game.toMove;
    await match.step(Infinity);
    assert.equal(match.over, true);
  });
}

test('a game that waits for nobody and never ticks is halted', async (context) => {
  class Game extends Tricks {
    toMove = () => [];
    step() {}
  }
  const { match } = tricksHost(context, { Game }).create();
  await assert.rejects(match.step(Infinity), { reason: /toMove stays empty/ });
});

test('turns need toMove, and cannot have a round deadline', (context) => {
  class Game extends Tricks {
    toMove = undefined;
  }
  assert.throws(() => tricksHost(context, { Game }).create(), /has no toMove/);
  assert.throws(() => tricksHost(context).create({ roundDeadlineMs: 5 }), { code: 'invalid' });
});

/** Both play at once, and `apply` resolves the trick. */
class BlindSteplessTricks extends SteplessTricks {
  firstToMove = BlindTricks.prototype.firstToMove;
  defaultMove = LenientTricks.prototype.defaultMove;

  constructor(setup) {
    super(setup);
    this.state.waiting = this.firstToMove();
  }
}

test('a seat that apply lists again has a new turn, and one timeout costs it one move', async (context) => {
  const { create, pass, stopClock } = tricksHost(context, {
    Game: BlindSteplessTricks,
    control: CLOCK,
  });
  stopClock();
  const { match, game } = create({ north: 'human' });
  await match.step(1);
  pass(60_000);
  await match.step(1);
  for (let move = 1; move < CARDS; move++) {
    assert.equal(match.toMove()[0].deadline, 1_060_000 + move * 59_999 + 1);
    pass(59_999);
    await match.seat(...NORTH).act(play(game.state.hands.north[0]));
    await match.step(1);
  }
  assert.deepEqual(game.sources('north'), ['fallback', ...all('owner').slice(1)]);
});

test('a policy that hands the turn to and fro for ever loses, and not the one that answers', async (context) => {
  class Offers extends StrictTricks {
    answers = 0;

    apply({ team }) {
      // Each offer needs two answers.
      this.state.waiting = team === 'south' && ++this.answers % 2 === 0 ? ['north'] : ['south'];
      return { ok: true };
    }
  }
  const { create, traces } = tricksHost(context, { Game: Offers });
  const { match } = create({ north: 'policy', south: 'policy' });
  for (const seat of [NORTH, SOUTH])
    await match.seat(...seat).policyDeploy(js('const think = () => [{ kind: "sort" }];'));
  await match.step(Infinity);
  assert.deepEqual(
    [match.outcome('north'), traces.map(({ code }) => code)],
    ['loss', ['long_turn']],
  );
});

test('a policy whose move another seat has made illegal in the same round is called again', async (context) => {
  class Market extends BlindTricks {
    free = [1, 2];
    observe = () => ({ hand: this.free, toMove: true });

    apply({ team }, { card }) {
      if (!this.free.includes(card)) return { ok: false, code: 'illegal' };
      this.free = this.free.filter((other) => other !== card);
      this.state.waiting = this.state.waiting.filter((other) => other !== team);
      return { ok: true };
    }
  }
  const { match, game } = tricksHost(context, { Game: Market }).create({ north: 'policy' });
  await match.seat(...NORTH).policyDeploy(PLAYS_FIRST);
  await match.step(1);
  assert.deepEqual([game.free, match.over, match.status(...NORTH).policy.calls], [[], false, 2]);
});

test('a policy that draws its turn out does not beat one that fails at once', async (context) => {
  const { match } = tricksHost(context, { Game: BlindTricks }).create({
    north: 'policy',
    south: 'policy',
  });
  await match.seat(...NORTH).policyDeploy(failing('return [];'));
  await match.seat(...SOUTH).policyDeploy(failing('return [{ kind: "sort" }];'));
  await match.step(Infinity);
  assert.deepEqual([match.outcome('north'), match.outcome('south')], ['draw', 'draw']);
});

test('a policy from the pool that takes over late in a turn is still waited for', async (context) => {
  const { create, pass, stopClock } = tricksHost(context, { control: { pool: {} } });
  stopClock();
  const publisher = create({ north: 'policy' }).match.seat(...NORTH);
  await publisher.policyDeploy(PLAYS_FIRST);
  await publisher.publish();
  const { match, game } = create({ north: 'human', realtime: true });
  await match.step(1);
  pass(100_000);
  match.setController(...NORTH, 'policy');
  await ended(match);
  assert.deepEqual(game.sources('north'), all('policy'));
});

test("a pause stops the other seats' clocks", async (context) => {
  const { host, create, pass, stopClock } = tricksHost(context, {
    Game: BlindTricks,
    control: { ...CLOCK, pausable: {} },
  });
  stopClock();
  const { match } = create({ north: 'agent', south: 'human' });
  match.setMandate(...NORTH, mandate('pause'));
  pass(50_000);
  await match.seat(...SOUTH).act([{ kind: 'sort' }]);
  pass(10_000);
  assert.notEqual(match.paused(), null);
  pass(500_000);
  await agentOf(host, match, NORTH).observe();
  assert.equal((await match.seat(...SOUTH).wait({ seconds: 0 })).secondsLeft, 50);
});

test('a sequence is not cancelled by an event from before it', async (context) => {
  const { host, create } = tricksHost(context, { Game: BlindTricks, control: { sequence: {} } });
  const { match, game } = create({ north: 'agent' });
  const agent = agentOf(host, match, NORTH);
  await match.step(1);
  await agent.sequence({
    steps: [{ in: 0, intents: play(game.state.hands.north[0]) }],
    cancelOn: ['played'],
  });
  await match.step(1);
  assert.deepEqual(game.sources('north'), ['agent']);
});

async function commanderOf(host, roles) {
  const owner = 'ann-the-owner';
  await host.commanders.ensure(owner);
  const { id } = await host.commanders.create(owner, {
    name: 'Ada',
    kind: 'agent',
    roles,
    isolation: { independentSessions: false },
  });
  return {
    assignments: roles.map((role) => ({
      team: 'south',
      role,
      owner,
      kind: 'agent',
      commander: { id },
    })),
    as: (role) => host.agentSession(host.commanders.token(owner, id), role).control,
  };
}

test("a commander's waits have the events from its seating to the end", async (context) => {
  class Game extends Tricks {
    // North also has the last move, so the match ends between the agent's act and its wait.
    step() {
      super.step();
      if (this.state.log.length === 3) this.state.conceded = 'north';
    }
  }
  const { host, create } = tricksHost(context, { Game });
  const { assignments, as } = await commanderOf(host, ['player']);
  const { match, game } = create({ assignments });
  await match.step(5);
  const first = await as('player').wait({ seconds: 0 });
  await as('player').act(play(first.observation.hand[0]));
  await match.step(5);
  const last = await as('player').wait({ seconds: 0 });
  assert.deepEqual(
    [last.outcome, [...first.events, ...last.events].map(({ card }) => card)],
    ['win', game.state.log.map(({ card }) => card)],
  );
});

test('a commander that waits as one role is woken once for the turn of another', async (context) => {
  const members = { roles: { t: 'enum', values: ['player', 'coach'] } };
  const { host, create } = tricksHost(context, { members });
  const { assignments, as } = await commanderOf(host, ['player', 'coach']);
  const { match } = create({ assignments });
  await as('coach').wait({ seconds: 0 });
  const waiting = as('coach').wait({ seconds: 40 });
  await match.step(5);
  const { wake, rolesToMove, toMove } = await waiting;
  assert.deepEqual([wake, rolesToMove, toMove], ['turn', ['player'], undefined]);
  assert.equal((await as('coach').wait({ seconds: 0 })).wake, undefined);
});
