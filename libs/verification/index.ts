export * from './export-file';
export * from './export-lines';
export type { KeptSnapshot } from './snapshot-check';
export * from './verify';
