// `playerthree/postgres`: the store that many hosts share.

export { postgresStore, resetPostgres } from './library/stores.js';
