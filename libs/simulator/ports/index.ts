export { MemoryBus } from './memory-bus';
export { MemoryDatabase, originMs } from './memory-database';
export { type LogStep, MemoryLog } from './memory-log';
export { VirtualClock } from './virtual-clock';
