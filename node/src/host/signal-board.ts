// A signal board outside a match.

import { encode, encodeOwn } from '../addon/encode.js';
import { translated } from '../addon/errors.js';
import { native, type NativeSignalBoard } from '../addon/native.js';
import type { GameAdapter } from '../game/types.js';
import { compiled } from '../manifest/compiled.js';
import type { SeatSignals, SignalEntry } from '../manifest/signals.js';
import type { AnyManifest, SignalLimits } from '../manifest/types.js';
import type { Ack } from '../seat/types.js';

/** Not a private field, because `wrapBoard` makes instances without the public constructor. */
const boards = new WeakMap<SignalBoard, NativeSignalBoard>();

/**
 * The signals of one match. A host keeps its own; this is for games that drive their bots
 * themselves.
 */
export class SignalBoard {
  /** `limits` are the manifest's or narrower, or `null` to turn signals off. */
  constructor(manifest: AnyManifest, teams: readonly string[], limits: SignalLimits | null) {
    boards.set(
      this,
      translated(
        () => new native.SignalBoard(compiled(manifest), teams as string[], encode(limits)),
      ),
    );
  }

  /** The limits that `adapter` asks for. Throws if they are wider than the manifest's. */
  static limitsFor(
    manifest: AnyManifest,
    adapter: Pick<GameAdapter, 'signalLimits'>,
  ): SignalLimits | null {
    const declared = manifest.control?.signals;
    if (declared === undefined) return null;
    return new SignalBoard(
      manifest,
      [],
      adapter.signalLimits === undefined ? declared : adapter.signalLimits(),
    ).limits;
  }

  get limits(): SignalLimits | null {
    return read(this, (board) => board.limits());
  }

  apply(team: string, role: string, intent: unknown, tick: number): Ack {
    return read(this, (board) => board.apply(encodeOwn({ team, role }), encode(intent), tick));
  }

  /** Call it right after each step of the game, with the new tick. */
  advance(tick: number): void {
    translated(() => boards.get(this)!.advance(tick));
  }

  seat(team: string, role: string): SeatSignals {
    return read(this, (board) => board.seat(encode({ team, role })));
  }

  team(team: string): SignalEntry[] {
    return read(this, (board) => board.team(team));
  }

  /** Counts the changes that concern a seat. */
  version(team: string, role: string): number {
    return translated(() => boards.get(this)!.version(encode({ team, role })));
  }

  clone(): SignalBoard {
    return wrapBoard(boards.get(this)!.copy());
  }
}

function read<T>(board: SignalBoard, call: (board: NativeSignalBoard) => string): T {
  return JSON.parse(translated(() => call(boards.get(board)!))) as T;
}

/** A `SignalBoard` around a native board that already exists. */
export function wrapBoard(board: NativeSignalBoard): SignalBoard {
  const wrapper = Object.create(SignalBoard.prototype) as SignalBoard;
  boards.set(wrapper, board);
  return wrapper;
}
