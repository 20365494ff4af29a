// What agents and policies can know about Crystal Rush. examples/c/manifest.json is this value as
// JSON.

import { defineManifest } from 'playerthree/manifest';
import { t } from 'playerthree/schema';
import * as rules from './rules.js';

const teams = t.enum(rules.TEAMS);
const unitId = t.id('u');
const tick = t.int(0, rules.TICK_LIMIT);
const tally = t.int(0, 999);
const place = { x: t.int(0, rules.WIDTH - 1), y: t.int(0, rules.HEIGHT - 1) };

const unit = {
  id: unitId,
  ...place,
  load: t.int(0, rules.MAX_LOAD),
  stun: t.int(0, rules.STUN_TICKS, 'Ticks until it can act again.'),
};

const sight = {
  tick,
  score: tally,
  enemyScore: tally,
  units: t.list(
    t.obj({ ...unit, goal: t.opt(t.obj(place, 'Where it is walking.')) }),
    rules.TEAM_SIZE,
  ),
  enemies: t.list(t.obj(unit), rules.TEAM_SIZE, 'The enemies in sight.'),
  crystals: t.list(t.obj(place), rules.CRYSTALS, 'The crystals in sight.'),
};

const event = t.obj({
  tick,
  kind: t.enum(rules.EVENT_KINDS),
  team: teams,
  crystals: t.int(1, rules.MAX_LOAD),
});

export const manifest = defineManifest({
  id: 'crystal-rush',
  version: '1.0.0',
  title: 'Crystal Rush',
  doc: [
    `Carry crystals home. The match ends when a team has banked ${rules.WINNING_SCORE},`,
    `or at tick ${rules.TICK_LIMIT}, and the higher score wins.`,
    `A unit picks up the crystals it walks over, holds ${rules.MAX_LOAD}, and banks them on its home cell.`,
    `A step takes ${rules.EMPTY_PACE} ticks, or ${rules.LOADED_PACE} with a load.`,
    `A crystal regrows at a random place away from both homes ${rules.REGROW_TICKS} ticks after it is picked up.`,
    `Each unit sees ${rules.SIGHT_RADIUS} cells, also through walls.`,
    `Units can share a cell, and a tag takes no time. Distances are |dx| + |dy|.`,
  ].join(' '),
  tickRate: 20,
  teams,
  roles: t.enum(['captain']),
  roleDocs: {
    captain: `You command all ${rules.TEAM_SIZE} units of your team. The map is in the match data.`,
  },
  topics: {},
  intents: {
    move: {
      roles: ['captain'],
      params: { unit: unitId, ...place },
      doc: 'Walk to a floor cell by the shortest path. The order stands until it is done or replaced.',
    },
    tag: {
      roles: ['captain'],
      params: { unit: unitId, target: unitId },
      doc:
        `With empty hands, take the load of an enemy within distance ${rules.TAG_REACH}. ` +
        `It forgets its goal and is stunned for ${rules.STUN_TICKS} ticks.`,
    },
  },
  observation: t.obj({ ...sight, events: t.list(event, rules.EVENTS_KEPT) }),
  view: t.obj(sight),
  matchData: t.obj({
    width: t.int(rules.WIDTH, rules.WIDTH),
    height: t.int(rules.HEIGHT, rules.HEIGHT),
    home: t.obj(place),
    enemyHome: t.obj(place),
    walls: t.ints(rules.WIDTH * rules.HEIGHT, 0, 1, '1 for a wall, at index y * width + x.'),
  }),
  directive: t.obj({}),
  errors: t.enum(rules.ERRORS),
  opponents: t.enum(['rookie', 'veteran']),
  report: t.obj({
    score: tally,
    enemyScore: tally,
    stolen: t.int(0, 999, 'Crystals that your team took by tagging.'),
  }),
  event,
  skills: [],
  control: {
    intents: { perSecond: 10, burst: 20 },
    policy: {
      runtimes: ['js', 'wasm'],
      hz: 20,
      msPerCall: 50,
      memoryBytes: 16 * 1024 * 1024,
      maxArtifactBytes: 256 * 1024,
      maxIntentsPerCall: 8,
      maxLogLines: 8,
      maxLogLineBytes: 200,
    },
    practice: { maxTicks: rules.TICK_LIMIT, concurrent: 2, maxGames: 400 },
    pool: { maxPublishedPerPrincipal: 3 },
  },
});

export type Manifest = typeof manifest;
