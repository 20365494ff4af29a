// Times policies beside their peers. An argument picks rows by name, and `held` picks the held-out workloads.

import { startWithPeers } from './timing/start.mjs';

startWithPeers();
console.log(
  'A time is the median, then the 99th percentile in brackets. A ratio above 1 is in our favour, unless its table says otherwise.',
);
for (const part of ['calls', 'wasm', 'loading', 'memory', 'first-result', 'cores'])
  await import(`./policies/${part}.mjs`);
