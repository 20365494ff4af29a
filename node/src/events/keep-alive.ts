// Keeps the process alive while another thread works on something that the game is waiting for.

import { MessageChannel, type MessagePort } from 'node:worker_threads';

const holders = new Set<object>();
/** A referenced port keeps the process alive. Unlike a timer, a game's tests do not mock it. */
let port: MessagePort | undefined;

/** The process stays alive while any holder needs it. */
export function keepAlive(holder: object, isNeeded: boolean): void {
  if (isNeeded === holders.has(holder)) return;
  if (isNeeded) holders.add(holder);
  else holders.delete(holder);
  port ??= new MessageChannel().port1;
  if (holders.size > 0) port.ref();
  else port.unref();
}
