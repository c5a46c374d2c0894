/* eslint-disable @typescript-eslint/no-explicit-any -- These values go to the user's Nest, whose types are not ours. */
import type { Refusal } from '#contracts/wire';
import type { ConnectOptions } from '../connect';
import type { Cursor, CursorStore } from './cursor';

/** Nest's `Logger` and `console` both fit. */
export interface AllotLogger {
  warn(message: string): unknown;
  error(message: string): unknown;
}

export interface AllotOptions extends ConnectOptions {
  /** Where the transport keeps its position. The client alone needs none. */
  cursorStore?: CursorStore;
  /**
   * Gives the cursor to go on from, after a restore took back the saved one. Events after `resume`, up to `lost`, may be
   * undone. Without it, events wait.
   */
  onConflict?: (refusal: Refusal, lost: Cursor, resume: Cursor) => Cursor | Promise<Cursor>;
  /** The pause after a first failure. It doubles with each further one. Default: 100 ms. */
  firstPauseMs?: number;
  /** Default: 30 s. */
  maxPauseMs?: number;
  /** How long a shutdown waits for the event in hand. Default: 20 s. */
  shutdownTimeoutMs?: number;
  /** Default: `console`. */
  logger?: AllotLogger;
}

export interface AllotOptionsFactory {
  createAllotOptions(): AllotOptions | Promise<AllotOptions>;
}

export interface ModuleScope {
  /** Whether every module can inject the client without importing this one. Default: true. */
  isGlobal?: boolean;
}

type FactoryClass = new (...dependencies: any[]) => AllotOptionsFactory;

export type AllotAsyncOptions = ModuleScope & {
  imports?: any[];
  /** Providers that only the options need, such as the cursor store. */
  extraProviders?: any[];
} & (
    | { useFactory: (...injected: any[]) => AllotOptions | Promise<AllotOptions>; inject?: any[] }
    | { useClass: FactoryClass }
    | { useExisting: FactoryClass | string | symbol }
  );

/** The shape of Nest's `DynamicModule`. */
export interface DynamicModule {
  module: new (...dependencies: any[]) => object;
  global: boolean;
  imports: any[];
  providers: any[];
  exports: any[];
}
