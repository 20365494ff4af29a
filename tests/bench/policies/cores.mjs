// Times a tick of one match with 64 policy seats, in processes that are pinned to one core and to two.

import { readFileSync } from 'node:fs';
import { inRepo, startProgram } from '../../support/programs.mjs';
import { peerFor } from '../peers/quickjs.mjs';
import { matchFor } from '../routes/game.mjs';
import { inC, withInputs } from '../routes/ours.mjs';
import { isPicked, printTimes } from '../timing/table.mjs';
import { inTurns } from '../timing/turns.mjs';
import { workloadNamed } from '../workloads/index.mjs';

const SEATS = 64;

/** Two that this process may use, on different physical cores if there are any. */
function twoCores() {
  const expand = (list) =>
    list.split(',').flatMap((range) => {
      const [from, to = from] = range.split('-').map(Number);
      return Array.from({ length: to - from + 1 }, (_, index) => from + index);
    });
  const [first, ...others] = expand(
    /^Cpus_allowed_list:\s*(\S+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1],
  );
  const siblings = expand(
    readFileSync(`/sys/devices/system/cpu/cpu${first}/topology/thread_siblings_list`, 'utf8'),
  );
  const second = others.find((core) => !siblings.includes(core)) ?? others[0];
  return { first, second, areSiblings: siblings.includes(second) };
}

const { first, second, areSiblings } = twoCores();

async function measure({ name, workload }) {
  const { code, objects, texts } = workload;
  const [match, routes, programs] = [matchFor(workload, SEATS), {}, []];
  for (const [label, cores] of [
    ['1 core', `${first}`],
    ['2 cores', `${first},${second}`],
  ]) {
    const pinned = (...command) => startProgram('taskset', ['--cpu-list', cores, ...command]);
    const [c, node] = [
      await inC(workload, pinned(inRepo('target/c/bench'))),
      pinned(process.execPath, inRepo('tests/bench/children/match.mjs')),
    ];
    await c.ask({ match });
    await node.ask({ match, code, objects });
    Object.assign(routes, {
      [`C, ${label}`]: c.route('tick, writer'),
      [`Node, ${label}`]: node.ask,
    });
    programs.push(c, node);
  }
  const quickjs = peerFor(code);
  const expected = texts.map((text) =>
    Array(SEATS)
      .fill(JSON.parse(quickjs(text)))
      .flat(),
  );
  const [row] = await inTurns([{ name, routes, expected }], { rounds: 5 });
  quickjs.dispose();
  for (const program of programs) program.stop();
  return row;
}

const cases = [
  ['scan', 8],
  ['scan', 560],
  ['path', 8],
]
  .map(([policy, units]) => ({
    name: `${SEATS} policies, ${policy} of ${units}`,
    workload: workloadNamed(`${policy}, ${units} units`),
  }))
  .filter((each) => second !== undefined && isPicked(each));
const rows = [];
for (const each of cases)
  rows.push(await measure({ ...each, workload: withInputs(each.workload, 4) }));
printTimes(
  `µs for a tick of one match with ${SEATS} JS policies, on two cores against one${areSiblings ? '. The two are threads of one physical core.' : ''}`,
  {
    'C, 1 core': [],
    'C, 2 cores': ['C, 1 core'],
    'Node, 1 core': [],
    'Node, 2 cores': ['Node, 1 core'],
  },
  rows,
);
