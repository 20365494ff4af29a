// What `defineManifest` adds to a manifest that leaves members out.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { buildBriefing, defineManifest, surfaceHash, t, topicPage } from 'playerthree';
import { createPlayerThreeHost } from 'playerthree/host';
import { loadPolicy } from 'playerthree/policy';
import { defineManifest as defineInBrowser } from '../../dist/module/browser/manifest.js';

const small = () =>
  JSON.parse(readFileSync(new URL('../../../tests/cases/small.json', import.meta.url), 'utf8'));
const everyMember = (manifest) =>
  Object.fromEntries(Object.getOwnPropertyNames(manifest).map((name) => [name, manifest[name]]));

test('the result has the defaults, and the argument is not changed', async () => {
  const written = small();
  const manifest = defineManifest(written);
  assert.deepEqual(written, small());
  assert.deepEqual(
    [manifest.roles.values, manifest.opponents.values, manifest.errors.values, manifest.tickRate],
    [['player'], ['default'], ['illegal'], 1],
  );
  assert.deepEqual([manifest.view, manifest.event], [t.obj({}), undefined]);
  assert.deepEqual(manifest.control.intents, { perSecond: 100, burst: 100 });

  const limits = { ...manifest.control.policy, maxIntentsPerCall: 1 };
  const { instance } = await loadPolicy('js', 'const think = () => [1, 2];', limits);
  assert.deepEqual(instance.callSync({}).value.intents, [1]);
  instance.dispose();
});

test('a default is not declared, however often the result is used again', () => {
  const manifest = defineManifest(small());
  for (const again of [manifest, defineManifest(manifest), defineManifest({ ...manifest })]) {
    assert.deepEqual(Object.keys(again), Object.keys(small()));
    assert.deepEqual(again.roles.values, ['player']);
    assert.equal(surfaceHash(again), surfaceHash(small()));
    assert.throws(() => topicPage(again, 'report'), { code: 'invalid' });
  }
  assert.deepEqual(buildBriefing(manifest).game.turns, {});
});

test('a host plays a real-time game that has only defaults', async (context) => {
  const manifest = defineManifest({ ...small(), tickRate: 10, control: { policy: {} } });
  const played = [];
  const game = {
    manifest,
    tick: 0,
    step: () => void game.tick++,
    observe: () => ({ hand: [7] }),
    apply: (seat, { card }) => {
      played.push([seat.role, card]);
      return card === 7 ? { ok: true } : { ok: false, code: 'illegal' };
    },
    events: () => [],
    outcome: () => 'running',
    setSeatInfo() {},
  };
  const createBot = () => ({ think: () => [] });
  const host = createPlayerThreeHost({ definition: { manifest, create: () => game, createBot } });
  context.after(() => host.dispose());
  const match = host.createMatch({ realtime: false });
  match.setController('north', 'player', 'agent');
  const control = host.seatControl(match.mintSeatToken('north', 'player'));
  const acks = await control.act([7, 8].map((card) => ({ kind: 'play', card })));
  assert.deepEqual(acks, [{ ok: true }, { ok: false, code: 'game', gameCode: 'illegal' }]);
  assert.deepEqual(played, [
    ['player', 7],
    ['player', 8],
  ]);
});

test('assigning a member declares it, and editing a default throws', () => {
  const manifest = defineManifest(small());
  manifest.report = t.bool();
  assert.match(topicPage(manifest, 'report').text, /type Report = boolean/);
  assert.throws(() => (manifest.view.fields.score = t.bool()), TypeError);
});

test('an empty list of levels gives the default one', () => {
  const manifest = defineManifest({ ...small(), opponents: t.enum([]), errors: t.enum([]) });
  assert.deepEqual([manifest.opponents.values, manifest.errors.values], [['default'], []]);
});

test('a misspelt member is refused', () => {
  assert.throws(() => defineManifest({ ...small(), veiw: t.bool() }), /did you mean "view"/);
});

test("a browser adds the same defaults as the server's core", () => {
  const modes = { sequence: {}, policy: {}, stream: {}, practice: {}, pool: {}, chat: {} };
  for (const changed of [
    {},
    { tickRate: 30 },
    { tickRate: 4, control: undefined },
    { tickRate: 4, control: modes },
    { tickRate: 60, control: { ...modes, intents: { burst: 3 }, 'x-note': null } },
  ]) {
    const written = { ...small(), ...changed };
    assert.deepEqual(everyMember(defineInBrowser(written)), everyMember(defineManifest(written)));
  }
});
