export { MemoryBus } from './memory-bus';
export { MemoryDatabase, originMs } from './memory-database';
export { type LogStep, MemoryLog, StagedFailure } from './memory-log';
export { VirtualClock } from './virtual-clock';
