// Any value that passes its schema comes back exactly, from each store and from a replay.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startPostgres } from '../support/postgres.mjs';
import { random } from '../support/random.mjs';
import { BINDINGS, tempDir } from '../support/servers.mjs';
import { allStores } from './storages.mjs';

const postgres = await startPostgres();
after(postgres.stop);

const PIECES = [
  'a',
  '007',
  '"',
  '\\',
  '\n',
  '\0',
  '\x01',
  '\x7f',
  'é',
  'e\u0301',
  '\u2028',
  '\ufeff',
  '\ufffd',
  '🚀',
  '\ud83d',
  '\ude80',
  '\\u0041',
  ' ',
];
const NUMBERS = [
  0,
  1,
  -1,
  0.1,
  1e21,
  1e-7,
  5e-324,
  2 ** 53,
  0.1 + 0.2,
  -1e300,
  2147483648,
  123456789012345680000,
];
const TEXT = { t: 'str', maxLength: 40 };
const INT_MAX = Number.MAX_SAFE_INTEGER;

/** A schema with every kind of node, and a maker of values that fit it. */
function everyKind(seed) {
  const { word, below, pick, several } = random(seed);
  const text = () => several(6, () => pick(PIECES)).join('');
  const number = () => pick([pick(NUMBERS), (word() - 2 ** 31) / 7 ** below(30)]);
  const int = () => pick([INT_MAX, -INT_MAX, word() - 2 ** 31]);
  const fields = {
    text: TEXT,
    number: { t: 'num', min: -1e300, max: 1e300 },
    ints: { t: 'ints', maxItems: 4, min: -INT_MAX, max: INT_MAX },
    maybe: { t: 'opt', item: { t: 'id', prefix: 'u' } },
    rows: {
      t: 'list',
      max: 3,
      item: {
        t: 'union',
        tag: 'is',
        variants: { word: { text: TEXT }, flag: { on: { t: 'bool' } } },
      },
    },
  };
  const row = () =>
    pick([
      { is: 'word', text: text() },
      { is: 'flag', on: below(2) === 0 },
    ]);
  return {
    fields,
    make: () => ({
      text: text(),
      number: number(),
      ints: several(4, int),
      ...(below(2) && { maybe: `u_${below(1e9)}` }),
      rows: several(3, row),
    }),
  };
}

for (const [binding, start] of Object.entries(BINDINGS)) {
  for (const [store, storageOf] of Object.entries(allStores(postgres))) {
    test(`settings, options and intents come back exactly: ${binding}, ${store}`, async (context) => {
      const { fields, make } = everyKind(store.length);
      const edit = (manifest) => {
        const optional = Object.entries(fields).map(([name, node]) => [
          name,
          node.t === 'opt' ? node : { t: 'opt', item: node },
        ]);
        manifest.directive = { t: 'obj', fields };
        manifest.limits = manifest.matchOptions = {
          t: 'obj',
          fields: Object.fromEntries(optional),
        };
        manifest.intents.note = { roles: ['captain'], doc: 'Any data.', params: fields };
        manifest.control.intents = { perSecond: 1000, burst: 1000 };
      };
      const storage = { ...storageOf(), edit };
      const server = await start(context).open(storage);
      const cases = [];
      for (let count = 0; count < 12; count++) {
        const commander = await server.enlist('owner-Ann');
        const mandate = {
          autonomy: 'supervised',
          directive: make(),
          limits: make(),
          whenAbsent: 'hold',
        };
        await commander.ask('update', { patch: { mandate } });
        const [options, intents] = [make(), []];
        const match = await server.createMatch({ options, assignments: [commander.seat('red')] });
        // The first replay is long enough to be compressed.
        for (let batch = 0; batch < (count === 0 ? 12 : 1); batch++) {
          const sent = Array.from({ length: count === 0 ? 64 : 4 }, () => ({
            kind: 'note',
            ...make(),
          }));
          assert.ok((await commander.agent('act', { intents: sent })).every(({ ok }) => ok));
          intents.push(...sent);
        }
        cases.push({
          commander,
          mandate,
          options,
          intents,
          id: match.id,
          live: await match.command('replay'),
        });
        await match.dispose();
      }
      await server.run('flush');
      if (store !== 'memory') await server.close().then(() => server.open(storage));

      for (const { commander, mandate, options, intents, id, live } of cases) {
        assert.deepEqual(
          [(await commander.status()).mandate, (await server.run('history.get', { id })).options],
          [mandate, options],
        );
        for (const replay of [live, await server.run('history.replay', { id })]) {
          assert.deepEqual([replay.options, replay.entries[0][5]], [options, mandate]);
          assert.deepEqual(
            replay.entries.filter((entry) => entry[3] === 'intent').map((entry) => entry[4]),
            intents,
          );
        }
      }
    });
  }

  test(`a name with half an emoji is refused, and not changed: ${binding}`, async (context) => {
    const server = await start(context).open();
    const half = 'Ada \ud83d';
    const attempts = [
      () => server.enlist('owner-Ann', { name: half }),
      () =>
        server.createMatch({
          assignments: [{ team: 'red', role: 'captain', owner: half, kind: 'human' }],
        }),
      () => server.createMatch({ alliances: { [half]: ['red', 'blue'] } }),
    ];
    for (const attempt of attempts)
      await assert.rejects(
        attempt,
        ({ code, reason }) => code === 'invalid' && reason.includes('surrogate'),
      );
  });

  test(`an update keeps the settings that it does not name, even those that do not fit now: ${binding}`, async (context) => {
    const dataDir = tempDir();
    const server = await start(context).open({ dataDir });
    const ada = await server.enlist('owner-Ann');
    const { mandate, scopes } = await ada.ask('update', {
      patch: { mandate: { directive: { stance: 'bold' } } },
    });
    await server.close();
    await server.open({
      dataDir,
      edit: (manifest) => (
        (manifest.directive.fields.stance.values = ['calm']),
        delete manifest.control.pool
      ),
    });
    await ada.ask('update', { patch: { mandate: { whenAbsent: 'hold' } } });
    await server.close();
    await server.open({ dataDir });
    const status = await ada.status();
    assert.deepEqual([status.mandate, status.scopes], [{ ...mandate, whenAbsent: 'hold' }, scopes]);
  });
}
