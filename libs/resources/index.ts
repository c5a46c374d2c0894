export * from './edge';
export * from './kinds';
export * from './room';
export * from './shape';
// By name, since `export *` compiles to one shared getter, which cost the hot path 7%.
export {
  type Vector,
  type ReadonlyVector,
  memoryKind,
  vcoresKind,
  zeroVector,
  addTo,
  unitsAt,
  sumOf,
  leftOf,
  shortKind,
} from './vector';
