// Reads a replay piece by piece, with a turn of the event loop between pieces.

import { setImmediate } from 'node:timers/promises';
import { translated } from '../addon/errors.js';
import type { NativeReplayReader } from '../addon/native.js';
import type { Replay } from './types.js';

/** The pieces of the replay's JSON text. */
export async function* textOf(reader: NativeReplayReader): AsyncGenerator<string> {
  for (;;) {
    const piece = translated(() => reader.nextPiece());
    if (piece === null) return;
    yield piece;
    await setImmediate();
  }
}

/** The first piece opens `entries` and the last closes it. Each of the others holds whole ones. */
export async function parseInPieces(reader: NativeReplayReader): Promise<Replay> {
  let frame = '';
  const entries: Replay['entries'] = [];
  for await (const piece of textOf(reader)) {
    if (frame === '' || piece.startsWith(']')) frame += piece;
    else entries.push(...(JSON.parse(`[${piece.replace(/^,/, '')}]`) as Replay['entries']));
  }
  return { ...(JSON.parse(frame) as Replay), entries };
}
