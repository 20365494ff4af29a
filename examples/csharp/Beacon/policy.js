// Runs for the nearest beacon that the rival cannot reach first.

const steps = (from, to) => Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));

function think({ me, rival, beacons }) {
  const cost = (beacon) => steps(me, beacon) + (steps(rival, beacon) < steps(me, beacon) ? 16 : 0);
  const [goal] = beacons.toSorted((a, b) => cost(a) - cost(b));
  return [{ kind: 'run', dx: Math.sign(goal.x - me.x), dy: Math.sign(goal.y - me.y) }];
}
