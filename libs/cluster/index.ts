export {
  emptyPartition,
  partitionNamed,
  releasePartition,
  accountOf,
  holdUserAccount,
  releaseUserAccount,
  addUsed,
  countUsed,
  addPending,
} from './accounts';
export * from './ask-mix';
export * from './calendar';
export * from './claims';
export * from './cluster';
export * from './credentials';
export * from './draft';
export type * from './entities';
export { vectorOver, ownMaxOf, entitle, guarantee } from './entitlement';
export * from './evolve';
export * from './fair-share';
export * from './heap';
export * from './journal';
export * from './lookup';
export * from './measure';
export { averageAt } from './past-usage';
export * from './reservations';
export * from './restore';
export { userWeightOf } from './evolve/standing';
export * from './snapshot';
export {
  hasEnded,
  placeBelow,
  countPending,
  firstAttempt,
  nextAttempt,
  taskNamed,
  expiresAtMs,
} from './tasks';
export * from './totals';
export { idOfGrant } from './epochs';
