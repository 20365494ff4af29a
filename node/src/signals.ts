// `playerthree/signals`: typed requests between the seats of a team.

export * from './generated/signal-constants.js';
export { SignalBoard } from './host/signal-board.js';
export * from './manifest/signals.js';
