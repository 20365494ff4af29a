// Times bots that think hard, beside their peers. The first argument picks rows by name.
// Later ones name more folders of bots, each with a `think` that needs no observation.

import { startWithPeers } from './timing/start.mjs';

startWithPeers();
console.log('A time is the median. A ratio above 1 is in our favour.');
for (const part of ['bots', 'full-speed']) await import(`./compute/${part}.mjs`);
