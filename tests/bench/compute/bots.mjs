// Times each bot once it is warm, in every engine, and checks its intents against V8's.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ENGINES } from '../routes/engines.mjs';
import { against, isPicked, printHead, printRow, timed } from '../timing/table.mjs';
import { inTurns, routeOf } from '../timing/turns.mjs';

const PEERS = ['quickjs', 'isolated-vm'];
const WARM_UP_MS = 800;
const OWN_FOLDERS = ['tuned', 'held-out'].map((name) =>
  fileURLToPath(new URL(`../bots/${name}`, import.meta.url)),
);

const load = async (engine, code) => (await ENGINES[engine]())(code);

/** A bot may keep state, and engines make different numbers of calls, so intents are compared by the call's number. */
async function referenceFor(code) {
  const { call, dispose } = await load('isolated-vm', code);
  const known = [];
  function intentsAt(number) {
    while (known.length <= number) known.push(call({}));
    return known[number];
  }
  return { intentsAt, dispose };
}

/** In µs, by engine. */
async function measure(file) {
  const code = readFileSync(file, 'utf8');
  const reference = await referenceFor(code);
  const [routes, instances] = [{}, [reference]];
  for (const engine of Object.keys(ENGINES)) {
    const instance = await load(engine, code);
    instances.push(instance);
    let calls = 0;
    const call = () => ({ number: calls++, intents: instance.call({}) });
    function check({ number, intents }) {
      const message = `${file}: ${engine} gives other intents in call ${number}`;
      assert.deepEqual(intents, reference.intentsAt(number), message);
      return 'checked';
    }
    check(call());
    for (let spent = 0; spent < WARM_UP_MS;) spent += await timed(call);
    routes[engine] = routeOf([{}, {}], call, check);
  }
  const [{ times }] = await inTurns([{ name: file, routes, expected: ['checked', 'checked'] }]);
  for (const instance of instances) instance.dispose();
  return Object.fromEntries(Object.entries(times).map(([engine, { median }]) => [engine, median]));
}

const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

function printTimesOf(name, timeOf) {
  const ms = (engine) => (timeOf(engine) / 1000).toFixed(2);
  printRow([name, ...PEERS.map(ms), against(timeOf('Node'), PEERS.map(timeOf), ms('Node'))]);
}

for (const folder of [...OWN_FOLDERS, ...process.argv.slice(3)]) {
  const all = readdirSync(folder).filter((name) => name.endsWith('.js'));
  assert.ok(all.length > 0, `${folder} holds no bots`);
  const names = all.filter((name) => isPicked({ name }));
  if (names.length === 0) continue;
  printHead(
    `ms per warm call of the bots in ${basename(folder)}, against quickjs-emscripten and then isolated-vm`,
    ['Bot', ...PEERS, 'Node'],
  );
  const rows = [];
  for (const name of names) {
    const times = await measure(join(folder, name));
    rows.push(times);
    printTimesOf(basename(name, '.js'), (engine) => times[engine]);
  }
  printTimesOf('geometric mean', (engine) => geometricMean(rows.map((times) => times[engine])));
}
