export { hostDevice, shareKind, toAmounts, toEntries } from './amount-entries';
export { checkMaximum } from './check-maximum';
export * as entryList from './entries';
export { formatAmounts, formatQuantity } from './format-amounts';
export { amountOf, devicesIn, formatKey, parseKey, unboundKey, type ParsedKey } from './keys';
export { nodeCapacity } from './node-capacity';
export { readAmounts, readAsk } from './read-amounts';
export { roundAsk } from './round-ask';
