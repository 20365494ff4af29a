// Times a JS policy's call by each route, and a whole tick around it.

import { isolateFor } from '../peers/isolate.mjs';
import { peerFor } from '../peers/quickjs.mjs';
import { matchFor, startMatch } from '../routes/game.mjs';
import { inC, intentsOf, load, withInputs } from '../routes/ours.mjs';
import { isPicked, printTable, printTimes } from '../timing/table.mjs';
import { inTurns, routeOf } from '../timing/turns.mjs';
import { workloads } from '../workloads/index.mjs';

const [QUICKJS_TEXT, QUICKJS, ISOLATE] = ['quickjs, text', 'quickjs', 'isolated-vm'];

async function start(workload) {
  const { name, code, objects, texts, isObservationHeavy } = workload;
  const settings = matchFor(workload);
  const [c, instance] = await Promise.all([inC(workload), load(code)]);
  await c.ask({ match: settings });
  const [match, quickjs, isolate] = [
    await startMatch(settings, code, objects),
    peerFor(code),
    isolateFor(code),
  ];
  return {
    name,
    label: isObservationHeavy ? `${name} †` : name,
    expected: texts.map((text) => JSON.parse(quickjs(text))),
    routes: {
      [QUICKJS_TEXT]: routeOf(texts, quickjs, JSON.parse),
      'C, text': c.route('text'),
      'C, writer': c.route('writer'),
      [QUICKJS]: routeOf(objects, (object) => JSON.parse(quickjs(JSON.stringify(object)))),
      [ISOLATE]: [routeOf(objects, isolate.byText), routeOf(objects, isolate.byCopy)],
      callSync: routeOf(objects, (object) => instance.callSync(object), intentsOf),
      call: routeOf(objects, (object) => instance.call(object), intentsOf),
      'C tick, text': c.route('tick, text'),
      'C tick, writer': c.route('tick, writer'),
      'Node tick': match.route,
    },
    async stop() {
      c.stop();
      for (const each of [instance, match, quickjs, isolate]) await each.dispose();
    },
  };
}

/** The sizes of one policy take turns too, since they are compared with each other. */
async function measure(picked) {
  const rows = [];
  for (const code of new Set(picked.map((workload) => workload.code))) {
    const started = [];
    for (const workload of picked.filter((each) => each.code === code))
      started.push(await start(withInputs(workload)));
    for (const { name, label, times, stop } of await inTurns(started)) {
      rows.push({ name, label, times });
      await stop();
    }
  }
  return rows;
}

function printCalls(rows, prefix = '') {
  printTimes(
    `${prefix}µs for a JS call from C with the guard, against quickjs-emscripten on ready text. † is observation-heavy.`,
    { [QUICKJS_TEXT]: [], 'C, text': [QUICKJS_TEXT], 'C, writer': [QUICKJS_TEXT] },
    rows,
  );
  printTimes(
    `${prefix}µs for a JS call from Node, object in and intents out, against quickjs-emscripten and then isolated-vm`,
    { [QUICKJS]: [], [ISOLATE]: [], callSync: [QUICKJS, ISOLATE], call: [QUICKJS, ISOLATE] },
    rows,
  );
  printTimes(
    `${prefix}µs for a match's tick with one policy seat, against the bare call of quickjs-emscripten`,
    { 'C tick, text': [QUICKJS_TEXT], 'C tick, writer': [QUICKJS_TEXT], 'Node tick': [QUICKJS] },
    rows,
  );
}

function printGrowth(rows) {
  const timesOf = (name) => rows.find((row) => row.name === name)?.times;
  const pairs = ['scan', 'idle', 'path']
    .map((policy) => ({
      policy,
      small: timesOf(`${policy}, 560 units`),
      large: timesOf(`${policy}, 5,600 units`),
    }))
    .filter(({ small, large }) => small && large);
  const routes = Object.keys(pairs[0]?.small ?? {}).sort((a, b) => a.localeCompare(b, 'en'));
  printTable(
    'Ten times the observation: the time at 5,600 units over the time at 560. Less is better.',
    ['Route', ...pairs.map(({ policy }) => policy)],
    routes.map((route) => [
      route,
      ...pairs.map(({ small, large }) => (large[route].median / small[route].median).toFixed(1)),
    ]),
  );
}

const rows = await measure(workloads.filter(isPicked));
printCalls(rows);
printGrowth(rows);
if (['', 'held'].includes(process.argv[2] ?? ''))
  printCalls(
    await measure((await import('../held-out/index.mjs')).heldOut),
    'Held out of tuning: ',
  );
