// Times calls for `limits.mjs` in a process of its own, since the signal mode cannot change after a load.

import { createInterface } from 'node:readline';
import { configure, loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../../support/limits.mjs';

configure({ signalHandlers: process.argv[2] === 'signals' });
let policy;

async function prepare({ code, fuel, observations }) {
  policy?.instance.dispose();
  policy = { ...(await loadPolicy('js', code, ROOMY, { fuel })), observations };
  return {};
}

const time = ({ calls }) =>
  Array.from(
    { length: calls },
    (_, index) =>
      policy.instance.callSync(policy.observations[index % policy.observations.length]).value,
  );

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify(request.calls ? time(request) : await prepare(request)));
}
