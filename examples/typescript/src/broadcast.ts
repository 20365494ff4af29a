// Streams the current match to every open page, as server-sent events.
// These pages are spectators, and get both teams' views. A player's client should get only its own
// team's.

import type { ServerResponse } from 'node:http';
import type { PlayerThreeMatch } from 'playerthree/host';
import type { Manifest } from './manifest.js';
import type { MatchInfo, PageMessage } from './messages.js';
import { TEAMS, type Team } from './rules.js';

const MAX_UNSENT_BYTES = 2 ** 20;

function send(page: ServerResponse, messages: PageMessage[]): void {
  // A page that has stopped reading is dropped. It starts afresh when it reconnects.
  if (page.writableLength > MAX_UNSENT_BYTES) return void page.destroy();
  for (const message of messages) page.write(`data: ${JSON.stringify(message)}\n\n`);
}

export class Broadcast {
  readonly #pages = new Set<ServerResponse>();
  #catchUp = (): PageMessage[] => [];

  add(page: ServerResponse): void {
    page
      .writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' })
      .flushHeaders();
    send(page, this.#catchUp());
    this.#pages.add(page);
    page.once('close', () => this.#pages.delete(page));
  }

  /** Dispose the result before the match. Pages that open later then get its last state. */
  show(match: PlayerThreeMatch<Manifest>, info: MatchInfo): Disposable {
    const sent: Partial<Record<Team, number>> = {};
    const ending = (): PageMessage[] =>
      match.over
        ? [{ op: 'end', outcomes: { red: match.outcome('red'), blue: match.outcome('blue') } }]
        : [];
    const sendView = (team: Team): void => {
      const messages = match.viewMessages(team, sent[team]);
      sent[team] = messages.at(-1)?.version ?? sent[team];
      this.#sendToAll(messages);
    };
    const stops = [
      ...TEAMS.map((team) => match.onView(team, () => sendView(team))),
      match.onEnd(() => this.#sendToAll(ending())),
    ];

    this.#sendToAll([{ op: 'match', ...info }]);
    TEAMS.forEach(sendView);
    this.#catchUp = () => {
      // The open pages go first, so that the next delta fits the new page's view as well as theirs.
      TEAMS.forEach(sendView);
      return [
        { op: 'match', ...info },
        ...TEAMS.flatMap((team) => match.viewMessages(team)),
        ...ending(),
      ];
    };
    return {
      [Symbol.dispose]: () => {
        const last = this.#catchUp();
        this.#catchUp = () => last;
        for (const stop of stops) stop();
      },
    };
  }

  #sendToAll(messages: PageMessage[]): void {
    for (const page of this.#pages) send(page, messages);
  }
}
