export * from './process-meter';
export type * from './shapes';
export * from './work-tally';
