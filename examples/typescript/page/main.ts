// Shows the match live: it rebuilds each team's view from the server's deltas.

import { patch } from 'playerthree/delta';
import type { MatchInfo, PageMessage, View } from '../src/messages.js';
import { TEAMS, TICK_LIMIT, type Team } from '../src/rules.js';
import { drawBoard } from './board.js';

const board = document.getElementById('board') as HTMLCanvasElement;
const eyes = document.getElementById('eyes') as HTMLSelectElement;
const views = new Map<Team, View>();
let match: MatchInfo | undefined;
let result: string | undefined;

// Players choose their names, so nothing is ever written as HTML.
function setText(id: string, text: string | number): void {
  document.getElementById(id)!.textContent = String(text);
}

function receive(message: PageMessage): void {
  switch (message.op) {
    case 'match':
      [match, result] = [message, undefined];
      return views.clear();
    case 'view': {
      const team = message.team as Team;
      return void views.set(team, message.view ?? patch(views.get(team)!, message.delta));
    }
    case 'end': {
      const winner = TEAMS.find((team) => message.outcomes[team] === 'win');
      result = winner === undefined ? 'a draw' : `${winner} wins`;
    }
  }
}

function render(): void {
  drawBoard(
    board,
    match?.walls ?? [],
    [...views].filter(([team]) => eyes.value === 'both' || eyes.value === team),
  );
  if (match === undefined) return setText('status', 'Waiting for a match');
  for (const team of TEAMS) {
    setText(`${team}-player`, match.players[team]);
    setText(`${team}-score`, views.get(team)?.score ?? 0);
  }
  setText(
    'status',
    `Seed ${match.seed} · ${result ?? `tick ${views.get('red')?.tick ?? 0} of ${TICK_LIMIT}`}`,
  );
}

let frame = 0;
const stream = new EventSource('events');
stream.onopen = eyes.onchange = render;
stream.onerror = () => setText('status', 'Reconnecting');
stream.onmessage = ({ data }: MessageEvent<string>) => {
  receive(JSON.parse(data) as PageMessage);
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(render);
};
