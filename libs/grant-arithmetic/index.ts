export * from './queue-ceiling';
export * from './queue-rules';
export * from './tally';
