// A policy for either seat of Skirmish. manifest.json describes what it sees and what it may order.
// Copy it, and try your copy with: skirmish --headless --red-captain mine.js --red-gunner mine.js
/* oxlint-disable no-unused-vars -- the host calls init and think */

const SQUADS = 6;
const STRIKE_TICKS = 160;

let role, base;

function init(matchData) {
  ({ role, base } = matchData);
}

// The host calls this four times a second.
function think(obs) {
  if (role === 'gunner') return [...answerStrikes(obs), ...callForCover(obs)];
  return [...leadSquads(obs), ...callStrike(obs)];
}

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const near = (things, place, radius) => things.filter((thing) => distance(thing, place) <= radius);
const isOpen = ({ state }) => state === 'submitted' || state === 'working';
const nearestFirst = (places) => [...places].sort((a, b) => distance(a, base) - distance(b, base));

const order = (kind, units, { x, y }) => (units.length ? [{ kind, units: units.map(({ id }) => id), x, y }] : []);
const signal = (kind, to, { x, y }) => ({ kind: 'signal', signal: { kind, to, x, y } });
const answer = ({ id }, update) => ({ kind: 'signal_update', id, update });

// ---- The captain ----

const posts = [];

function leadSquads(obs) {
  const beacons = nearestFirst(obs.beacons);
  const wanted = beacons.filter(({ owner }) => owner !== 'us');
  const call = obs.signals.inbox.find(isOpen);
  const intents = [];

  for (let squad = 0; squad < SQUADS; squad++) {
    // Three squads hold the nearest beacons, and the rest attack. The last also guards the cannons.
    let post = squad < 3 ? beacons[squad] : (wanted[squad % Math.min(2, wanted.length)] ?? beacons[4]);
    const members = obs.units.filter(({ id }) => Number(id.slice(2)) % SQUADS === squad);
    if (call && squad === SQUADS - 1) {
      post = call;
      if (call.state === 'submitted') intents.push(answer(call, 'ack'));
      else if (near(members, call, 60).length) intents.push(answer(call, 'done'));
    }
    const isNewPost = !posts[squad] || distance(posts[squad], post) > 0;
    const stragglers = members.filter((unit) => unit.idle && distance(unit, post) > 50);
    intents.push(...order('move', isNewPost ? members : stragglers, post));
    posts[squad] = post;
  }
  return intents;
}

function callStrike(obs) {
  if (obs.signals.sent.some(isOpen)) return [];
  // Shells hurt friends too, so look for a crowd with few of ours in it.
  let best, bestWorth = 5;
  for (const enemy of obs.enemies.filter((_, i) => i % 5 === 0)) {
    const worth = near(obs.enemies, enemy, 40).length - 2 * near(obs.units, enemy, 50).length;
    if (worth > bestWorth) [best, bestWorth] = [enemy, worth];
  }
  return best ? [signal('strike', 'gunner', best)] : [];
}

// ---- The gunner ----

function answerStrikes(obs) {
  const calls = obs.signals.inbox.filter(isOpen);
  const newest = calls.pop();
  const replaced = calls.map((call) => answer(call, 'decline'));
  if (newest?.state === 'submitted') return [...replaced, answer(newest, 'ack'), ...order('bombard', obs.units, newest)];
  if (newest && obs.tick < newest.tick + STRIKE_TICKS) return replaced;

  const [first, second] = nearestFirst(obs.beacons);
  const battery = { x: Math.round((first.x + second.x) / 2), y: Math.round((first.y + second.y) / 2) };
  if (newest) return [answer(newest, 'done'), ...order('move', obs.units, battery)];
  return order('move', obs.units.filter((unit) => !unit.idle || distance(unit, battery) > 40), battery);
}

function callForCover(obs) {
  const threatened = obs.units.find((cannon) => near(obs.enemies, cannon, 110).length);
  return threatened && !obs.signals.sent.some(isOpen) ? [signal('cover', 'captain', threatened)] : [];
}
