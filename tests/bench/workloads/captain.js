// A policy for the arena: it answers signals, and otherwise patrols.
let direction = 1;

function think({ x, events, signals }) {
  if (x === 0 || x === 6 || events.some((event) => event.kind === 'hit')) direction = x > 3 ? -1 : 1;
  const answers = signals.inbox.map(({ id }) => ({ kind: 'signal_update', id, update: 'ack' }));
  return [{ kind: 'move', x: x + direction }, ...answers];
}
