export { add, max, min, multiply, subtract } from './arithmetic';
export { equal, lessThanOrEqual } from './comparison';
export { boundKey, sameKey, type DeviceTable, type Entries, type Entry, type EntryKey } from './entry';
export { isBound, isNormalised, normalise, overbind } from './normal-form';
export { getQuantity, setQuantity } from './quantity';
export { isValid, isValidKey, isValidOverride } from './validity';
