export * from './added-nodes';
export * from './compare';
export * from './openb';
export * from './recording';
export * from './replay';
export type { QueueFigures } from './tally';
export * from './trace';
