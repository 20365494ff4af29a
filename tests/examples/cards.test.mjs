// The card game, as a user plays it in the terminal.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, ERAS } from '../support/mcp.mjs';
import { inRepo } from '../support/programs.mjs';
import { tempDir } from '../support/servers.mjs';

const CARDS = inRepo('target/c/cards');
const ENDING = /^(You win|You lose|It is a draw)/;

function start(context, args, cwd) {
  const child = spawn(CARDS, args, { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
  context.after(() => child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    read: async () => (await lines.next()).value,
    type: (line) => child.stdin.write(`${line}\n`),
  };
}

/** Types the first card that fits, and gives all moves and the ending. With `movesBeforeSave`, it saves there and stops. */
async function playNorth({ read, type }, movesBeforeSave = Infinity) {
  const seen = [];
  for (let line = await read(); !line.startsWith('Saved'); line = await read()) {
    assert.doesNotMatch(line, /^(Refused|Type a card)/);
    if (/^(north|south) /.test(line)) seen.push(line);
    if (ENDING.test(line)) return [...seen, line];
    const prompt = /^Follow (\w)\w+ or (\w+)\..* Yours: (.*)/.exec(line);
    if (!prompt) continue;
    const [, suit, rank, hand] = prompt;
    const fits = (card) => card.endsWith(suit) || [rank, '8'].includes(card.slice(0, -1));
    const otherwise = /"(\w+)"/.exec(await read())[1];
    type(seen.length >= movesBeforeSave ? 'save' : (hand.split(' ').find(fits) ?? otherwise));
  }
  return seen;
}

test('a match against the policy that is saved and resumed goes as the uninterrupted one', async (context) => {
  const folder = tempDir();
  const whole = await playNorth(start(context, ['--seed', '4'], folder));
  const begun = await playNorth(start(context, ['--seed', '4'], folder), 6);
  assert.ok(begun.length >= 6 && whole.length > begun.length + 4);
  assert.deepEqual(await playNorth(start(context, ['--resume'], folder)), whole);
});

for (const era of ERAS) {
  test(`an agent plays a whole match with two tools, and learns of every move (${era})`, async (context) => {
    const terminal = start(context, ['--seed', '4', 'agent']);
    const [, url, token] = /(http:\S+) .*Bearer (\S+)"/.exec(await terminal.read());
    const agent = await connect(era, url, token);
    context.after(() => agent.close());
    async function call(name, args) {
      // A token may make 10 calls a second.
      await sleep(100);
      return (await agent.call(name, args)).structuredContent;
    }
    assert.deepEqual((await call('game_briefing')).game.turns, { secondsPerMove: 300 });

    const shown = playNorth(terminal);
    const events = [];
    for (;;) {
      const waited = await call('game_wait', { seconds: 30 });
      events.push(...waited.events);
      if (waited.outcome !== 'running') break;
      assert.ok(waited.toMove && waited.secondsLeft > 270);
      const { hand, topRank, suit, canDraw } = waited.observation;
      const card = hand.find((held) => [8, topRank].includes(held.rank) || held.suit === suit);
      const intent = card ? { kind: 'play', ...card } : { kind: canDraw ? 'draw' : 'pass' };
      assert.deepEqual((await call('game_act', { intents: [intent] })).acks, [{ ok: true }]);
    }
    const verbs = { played: 'plays', drew: 'draws', passed: 'passes' };
    assert.deepEqual(
      events.map(({ team, kind }) => [team, verbs[kind]]),
      (await shown).slice(0, -1).map((line) => line.split(' ', 2)),
    );
  });
}

test('mistakes are named', () => {
  const cwd = tempDir();
  const run = (args, input = '') => spawnSync(CARDS, args, { cwd, input, encoding: 'utf8' });
  assert.match(
    run(['--seed', '4', 'bot'], 'pass\r\nxyz\n').stdout,
    /Refused: must_draw[^]*Type a card/,
  );
  assert.match(run(['--resume']).stderr, /eights\.save: No such file/);
  writeFileSync(join(cwd, 'eights.save'), 'short');
  assert.match(
    run(['--resume']).stderr,
    /eights\.save: invalid: .*not a snapshot of a whole match/,
  );
  writeFileSync(join(cwd, 'throws.js'), 'function think() { throw new Error("on a real move"); }');
  assert.match(run(['throws.js']).stderr, /throws\.js: .*on a real move/);
});
