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

/**
 * The first piece ends by opening `entries`, and the last begins by closing it, so together they
 * are the replay without entries. Each piece between them holds whole entries.
 */
export async function parseInPieces(reader: NativeReplayReader): Promise<Replay> {
  let withoutEntries = '';
  const entries: Replay['entries'] = [];
  for await (const piece of textOf(reader)) {
    if (withoutEntries === '' || piece.startsWith(']')) withoutEntries += piece;
    else entries.push(...(JSON.parse(`[${piece.replace(/^,/, '')}]`) as Replay['entries']));
  }
  return { ...(JSON.parse(withoutEntries) as Replay), entries };
}
