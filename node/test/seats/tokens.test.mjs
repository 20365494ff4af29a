import assert from 'node:assert/strict';
import { test } from 'node:test';
import { arenaHost } from '../../../tests/support/arena.mjs';

const RED = ['red', 'captain'];

function start(context, options) {
  const arena = arenaHost(context);
  const match = arena.create({ controllers: { red: { captain: 'agent' } }, ...options });
  return {
    ...arena,
    match,
    kinds: (...tokens) => tokens.map((token) => arena.host.authenticate(token)?.principal.kind),
  };
}

test('tokens are distinct, 32 characters long, and never look like an option', (context) => {
  const { match } = start(context);
  const tokens = [
    ...Object.values(match.tokens.teams),
    match.tokens.spectator,
    ...Array.from({ length: 296 }, () => match.mintHumanToken(...RED)),
  ];
  assert.equal(new Set(tokens.filter((token) => /^[A-Za-z0-9][\w-]{31}$/.test(token))).size, 300);
});

test('a token names its match and principal', (context) => {
  const { host, match, create } = start(context);
  const other = create();
  const tokens = [
    match.tokens.teams.blue,
    match.mintHumanToken(...RED),
    match.mintSeatToken(...RED),
    other.tokens.spectator,
  ];
  const found = tokens.map((token) => host.authenticate(token));
  assert.deepEqual(
    found.map(({ match: { id }, principal }) => [
      id,
      principal.match,
      principal.kind,
      principal.team,
      principal.role,
    ]),
    [
      [match.id, match.id, 'team', 'blue', undefined],
      [match.id, match.id, 'human', ...RED],
      [match.id, match.id, 'seat', ...RED],
      [other.id, other.id, 'spectator', undefined, undefined],
    ],
  );
  assert.deepEqual(
    tokens.map((token) => host.agentSession(token)?.kind),
    [undefined, undefined, 'seat', undefined],
  );
  assert.deepEqual(
    [host.agentSession(tokens[2], 'scout'), host.seatControl(tokens[3])],
    [undefined, undefined],
  );
});

test('a bad token gives undefined', (context) => {
  const { host } = start(context);
  for (const token of [
    '',
    'a'.repeat(32),
    '\ud800',
    undefined,
    7,
    {},
    start(context).match.tokens.teams.red,
  ]) {
    assert.deepEqual(
      [host.authenticate(token), host.seatControl(token), host.agentSession(token)],
      [undefined, undefined, undefined],
    );
  }
});

test('a control has only the rights of its token', async (context) => {
  const { host, match } = start(context);
  const [seat, human] = [match.mintSeatToken(...RED), match.mintHumanToken(...RED)];
  for (const control of [
    host.seatControl(seat),
    host.seatControl(human),
    host.seatControl(match.tokens.teams.red, 'medic'),
  ])
    await control.act([{ kind: 'hold' }]);
  assert.deepEqual(
    match
      .replay()
      .entries.slice(-3)
      .map((entry) => [entry[2], entry[5]]),
    [
      ['captain', 'agent'],
      ['captain', 'owner'],
      ['medic', 'owner'],
    ],
  );
  for (const token of [seat, human])
    await assert.rejects(host.seatControl(token, 'scout').observe(), { code: 'forbidden' });
});

test('a seat token expires after 120 s unless it is claimed', (context) => {
  const { match, pass, kinds } = start(context);
  const [claimed, unclaimed] = [match.mintSeatToken(...RED), match.mintSeatToken('red', 'scout')];
  pass(119_999);
  assert.deepEqual(kinds(claimed), ['seat']);
  pass(1);
  assert.deepEqual(kinds(unclaimed), [undefined]);
  pass(1e9);
  assert.deepEqual(kinds(claimed), ['seat']);
});

test('a human token lasts for ttlSeconds, claimed or not', async (context) => {
  const { host, match, pass, kinds } = start(context);
  const [brief, lasting] = [
    match.mintHumanToken(...RED, { ttlSeconds: 5 }),
    match.mintHumanToken(...RED),
  ];
  pass(4999);
  const control = host.seatControl(brief);
  pass(1);
  assert.deepEqual(kinds(brief, lasting), [undefined, 'human']);
  await assert.rejects(control.observe(), { code: 'bad_token' });
  assert.throws(() => match.mintHumanToken(...RED, { ttlSeconds: 0 }), { code: 'invalid' });
});

test('a wait tells nothing to a token that has expired meanwhile', async (context) => {
  const { host, match, pass } = start(context);
  const waiting = assert.rejects(
    host.seatControl(match.mintHumanToken(...RED, { ttlSeconds: 1 })).wait({ seconds: 1 }),
    { code: 'bad_token' },
  );
  pass(1000);
  await Promise.all([match.step(10), waiting]);
});

const REVOCATIONS = {
  mintSeatToken: (match) => match.mintSeatToken(...RED),
  revokeSeat: (match) => match.revokeSeat(...RED),
  revokeToken: (match, token) => match.revokeToken(token),
};
for (const [name, revoke] of Object.entries(REVOCATIONS)) {
  test(`${name} dismisses the seat's agent and nobody else`, async (context) => {
    const { host, match, kinds } = start(context);
    const tokens = [
      match.mintSeatToken(...RED),
      match.mintHumanToken(...RED),
      match.mintSeatToken('red', 'scout'),
    ];
    const agent = host.seatControl(tokens[0]);
    const waiting = agent.wait({ seconds: 60 });
    revoke(match, tokens[0]);
    await assert.rejects(waiting, { code: 'bad_token' });
    await assert.rejects(agent.observe(), { code: 'bad_token' });
    assert.deepEqual(
      [kinds(...tokens), match.status(...RED).agentActive],
      [[undefined, 'human', 'seat'], false],
    );
  });
}

test('revokeToken works once, and only on its own match', async (context) => {
  const { host, match, create } = start(context);
  const token = match.tokens.teams.red;
  const waiting = host.seatControl(token).wait({ seconds: 60 });
  assert.deepEqual(
    [create().revokeToken(token), match.revokeToken(token), match.revokeToken(token)],
    [false, true, false],
  );
  await assert.rejects(waiting, { code: 'bad_token' });
});

test('the end revokes all but observer tokens and claimed seat tokens, and dispose the rest', async (context) => {
  const { host, match, kinds } = start(context, {
    observerPolicy: { allowOmniscient: false, public: false, minDelayMs: 0 },
  });
  const kept = [
    match.mintSeatToken(...RED),
    match.mintObserverToken({ kind: 'team', team: 'red', delayMs: 0 }, { owner: 'ann' }),
  ];
  const lost = [
    match.tokens.teams.red,
    match.tokens.spectator,
    match.mintHumanToken(...RED),
    match.mintSeatToken('red', 'scout'),
  ];
  const agent = host.seatControl(kept[0]);
  match.end('draw');
  assert.deepEqual([kinds(...kept), kinds(...lost).filter(Boolean)], [['seat', 'observer'], []]);
  assert.equal((await agent.wait({ seconds: 60 })).outcome, 'draw');
  assert.throws(() => match.mintSeatToken(...RED), { code: 'forbidden' });
  match.dispose();
  assert.deepEqual([kinds(...kept), host.getMatch(match.id)], [[undefined, undefined], undefined]);
});
