export { DatabaseFailure } from './failure';
export { logFormat } from './format';
export { migrate } from './migrate';
export { PostgresLog } from './postgres-log';
export { PostgresSeats } from './postgres-seats';
export { PostgresStore } from './postgres-store';
export { readCommits } from './read-commits';
export { PostgresCatalog } from './postgres-catalog';
