// Nothing here imports Nest, not even its types: the user's copy may be another version than the services' own.
export type { AllotEvent } from '#contracts';
export { Client } from '../client';
export { AllotModule } from './allot.module';
export { AllotContext } from './context';
export type { Cursor, CursorStore } from './cursor';
export type { AllotAsyncOptions, AllotLogger, AllotOptions, AllotOptionsFactory } from './options';
export { ALLOT_TRANSPORT, type AllotEvents, AllotTransport } from './transport';
