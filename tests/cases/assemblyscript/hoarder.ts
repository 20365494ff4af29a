// A Crystal Rush policy in AssemblyScript that keeps its state on the garbage-collected heap.

import { log } from './env';

class Point {
  constructor(public x: i32, public y: i32) {}

  distanceTo(other: Point): f64 {
    return Math.hypot(this.x - other.x, this.y - other.y);
  }
}

const sightings = new Map<string, i32>();
let home = new Point(0, 0);
let input = new ArrayBuffer(0);
let output = new ArrayBuffer(0);

const after = (json: string, key: string): string => json.slice(json.indexOf(`"${key}":`) + key.length + 3);
const pointIn = (json: string): Point => new Point(I32.parseInt(after(json, 'x')), I32.parseInt(after(json, 'y')));

function itemsOf(json: string, key: string): string[] {
  const list = after(json, key);
  return list.slice(0, list.indexOf(']')).split('{"id":').slice(1);
}

export function alloc(length: i32): usize {
  input = new ArrayBuffer(length);
  return changetype<usize>(input);
}

export function init(json: usize, length: i32): void {
  home = pointIn(after(String.UTF8.decodeUnsafe(json, length), 'home'));
}

export function think(json: usize, length: i32): u64 {
  const observation = String.UTF8.decodeUnsafe(json, length);
  const list = after(observation, 'crystals');
  const crystals = list.slice(0, list.indexOf(']')).split('{').slice(1).map<Point>((item) => pointIn(item));
  crystals.sort((a, b) => <i32>Math.sign(a.distanceTo(home) - b.distanceTo(home)));
  for (let index = 0; index < crystals.length; index++) {
    const place = `${crystals[index].x},${crystals[index].y}`;
    sightings.set(place, sightings.has(place) ? sightings.get(place) + 1 : 1);
  }
  const line = String.UTF8.encode(`${sightings.values().reduce((sum, count) => sum + count, 0)} sightings`);
  log(changetype<usize>(line), line.byteLength);

  const units = itemsOf(observation, 'units');
  const intents: string[] = [];
  for (let index = 0; index < units.length; index++) {
    const goal = index < crystals.length && I32.parseInt(after(units[index], 'load')) === 0 ? crystals[index] : home;
    intents.push(`{"kind":"move","unit":${units[index].split(',')[0]},"x":${goal.x},"y":${goal.y}}`);
  }
  output = String.UTF8.encode(`[${intents.join(',')}]`);
  return (<u64>changetype<usize>(output) << 32) | output.byteLength;
}
