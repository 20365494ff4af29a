// What the server sends to the page.

import type { MatchDataOf, Outcome, ViewMessage, ViewOf } from 'playerthree';
import type { Manifest } from './manifest.js';
import type { Team } from './rules.js';

export type View = ViewOf<Manifest>;

/** What does not change during a match. */
export interface MatchInfo {
  seed: number;
  players: Record<Team, string>;
  walls: MatchDataOf<Manifest>['walls'];
}

export type PageMessage =
  | ViewMessage<View>
  | ({ op: 'match' } & MatchInfo)
  | { op: 'end'; outcomes: Record<Team, Outcome> };
