// `playerthree/control`: what an agent or an owner may ask of a seat, and what they get.

export * from './seat/types.js';
