// Measures the memory of an idle JS instance. Each engine has a fresh process, and each instance a source of its own.

import { inRepo, startProgram } from '../../support/programs.mjs';
import { inC, withInputs } from '../routes/ours.mjs';
import { against, isPicked, printTable, rounded } from '../timing/table.mjs';
import { BY_SOURCE_SIZE } from '../workloads/index.mjs';

async function kilobytes(program, request) {
  const { bytes } = await program.ask(request);
  program.stop();
  return bytes / 1000;
}

async function measure({ name, size, instances, calls }) {
  const workload = withInputs(BY_SOURCE_SIZE[size]);
  const { code, objects } = workload;
  const inNode = (engine) =>
    kilobytes(
      startProgram(process.execPath, [
        '--no-node-snapshot',
        '--expose-gc',
        inRepo('tests/bench/children/memory.mjs'),
      ]),
      { engine, code, objects, instances, calls },
    );
  const peers = [await inNode('isolated-vm'), await inNode('quickjs')];
  const ours = [await kilobytes(await inC(workload), { instances, calls }), await inNode('Node')];
  return [name, ...peers.map(rounded), ...ours.map((each) => against(each, peers))];
}

const cases = [
  { size: 'small', instances: 1000, calls: 0 },
  { size: 'small', instances: 1000, calls: 100 },
  { size: '200 KB', instances: 100, calls: 100 },
].map((each) => ({ ...each, name: `memory, ${each.size}, after ${each.calls} calls` }));
const rows = [];
for (const each of cases.filter(isPicked)) rows.push(await measure(each));
printTable(
  'KB (PSS) for each idle JS instance, against isolated-vm and then quickjs-emscripten',
  ['Workload', 'isolated-vm', 'quickjs', 'C', 'Node'],
  rows,
);
