// Draws the board as some teams see it. All sizes are in cells.

import type { MatchInfo, View } from '../src/messages.js';
import {
  cell,
  distance,
  HEIGHT,
  HOMES,
  opponent,
  SIGHT_RADIUS,
  TEAMS,
  WIDTH,
  type Point,
  type Team,
} from '../src/rules.js';

type Pen = CanvasRenderingContext2D;
type Unit = View['units'][number];

const CELL_PIXELS = 88;
const COLOURS = { red: '#ff6b6b', blue: '#5ca8ff', crystal: '#6ff5dc', ink: '#0c1018' };
const GROUND = {
  seen: { floor: '#232d40', wall: '#7585a3' },
  fogged: { floor: '#141a26', wall: '#39445a' },
};

function square(pen: Pen, { x, y }: Point, size: number, radius: number): void {
  pen.beginPath();
  pen.roundRect(x - size / 2, y - size / 2, size, size, radius);
}

function fill(pen: Pen, colour: string): void {
  pen.fillStyle = colour;
  pen.fill();
}

function stroke(pen: Pen, colour: string, width: number): void {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

function drawGround(pen: Pen, walls: MatchInfo['walls'], lookouts: Point[]): void {
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      const ground = lookouts.some((unit) => distance(unit, { x, y }) <= SIGHT_RADIUS)
        ? GROUND.seen
        : GROUND.fogged;
      square(pen, { x, y }, 0.95, 0.1);
      fill(pen, walls[cell({ x, y })] === 1 ? ground.wall : ground.floor);
    }
  }
  for (const team of TEAMS) {
    square(pen, HOMES[team], 0.86, 0.14);
    fill(pen, `${COLOURS[team]}40`);
    stroke(pen, COLOURS[team], 0.07);
  }
}

function drawCrystal(pen: Pen, { x, y }: Point, size: number): void {
  pen.beginPath();
  for (const [dx, dy] of [
    [0, -1],
    [0.7, 0],
    [0, 1],
    [-0.7, 0],
  ])
    pen.lineTo(x + dx * size, y + dy * size);
  pen.closePath();
  stroke(pen, COLOURS.ink, 0.07);
  fill(pen, COLOURS.crystal);
}

function drawGoal(pen: Pen, { x, y, goal }: Unit, team: Team): void {
  if (goal === undefined) return;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(goal.x, goal.y);
  pen.setLineDash([0.12, 0.12]);
  stroke(pen, `${COLOURS[team]}90`, 0.04);
  pen.setLineDash([]);
}

/** A stunned unit is hollow. */
function drawUnit(pen: Pen, unit: Unit, team: Team): void {
  square(pen, unit, 0.72, 0.36);
  fill(pen, unit.stun > 0 ? COLOURS.ink : COLOURS[team]);
  stroke(pen, COLOURS[team], 0.07);
  for (let held = 0; held < unit.load; held++)
    drawCrystal(pen, { x: unit.x + 0.22 * (held - (unit.load - 1) / 2), y: unit.y }, 0.15);
}

export function drawBoard(
  canvas: HTMLCanvasElement,
  walls: MatchInfo['walls'],
  views: [Team, View][],
): void {
  // Setting the size also clears it.
  canvas.width = WIDTH * CELL_PIXELS;
  canvas.height = HEIGHT * CELL_PIXELS;
  const pen = canvas.getContext('2d')!;
  pen.setTransform(CELL_PIXELS, 0, 0, CELL_PIXELS, CELL_PIXELS / 2, CELL_PIXELS / 2);

  drawGround(
    pen,
    walls,
    views.flatMap(([, view]) => view.units),
  );
  for (const [team, view] of views) {
    for (const unit of view.units) drawGoal(pen, unit, team);
    for (const crystal of view.crystals) drawCrystal(pen, crystal, 0.32);
  }
  for (const [team, view] of views) {
    for (const enemy of view.enemies) drawUnit(pen, enemy, opponent(team));
    for (const unit of view.units) drawUnit(pen, unit, team);
  }
}
