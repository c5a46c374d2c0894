import { Refusal } from '#contracts/wire';
import { Client } from '../client';
import { connect } from '../connect';
import { FailureInterceptor } from './failures';
import type {
  AllotAsyncOptions,
  AllotOptions,
  AllotOptionsFactory,
  DynamicModule,
  ModuleScope,
} from './options';
import { settingsOf } from './settings';
import { AllotTransport } from './transport';

const optionsToken = Symbol('AllotOptions');

/** Provides `Client` and `AllotTransport`. */
export class AllotModule {
  static forRoot({ isGlobal, ...options }: AllotOptions & ModuleScope = {}): DynamicModule {
    return AllotModule.forRootAsync({ isGlobal, useFactory: () => options });
  }

  static forRootAsync(source: AllotAsyncOptions): DynamicModule {
    return {
      module: AllotModule,
      global: source.isGlobal ?? true,
      imports: source.imports ?? [],
      providers: [...((source.extraProviders ?? []) as unknown[]), ...optionsProviders(source), ...providers],
      exports: [Client, AllotTransport],
    };
  }
}

const providers = [
  {
    provide: Client,
    inject: [optionsToken],
    useFactory: (options: AllotOptions): Promise<Client> => {
      // Refused later, wrong options would leave the connection open.
      settingsOf(options);
      return connect(options);
    },
  },
  {
    provide: AllotTransport,
    inject: [Client, optionsToken],
    useFactory: (client: Client, options: AllotOptions): AllotTransport =>
      new AllotTransport(client, options),
  },
  {
    // The last of the shutdown hooks, so that the earlier ones and requests in flight can still make calls.
    provide: Symbol('AllotShutdown'),
    inject: [Client],
    useFactory: (client: Client): object => ({ onApplicationShutdown: (): Promise<void> => client.close() }),
  },
  { provide: 'APP_INTERCEPTOR', useClass: FailureInterceptor },
];

function optionsProviders(source: AllotAsyncOptions): object[] {
  if ('useFactory' in source)
    return [{ provide: optionsToken, inject: source.inject ?? [], useFactory: source.useFactory }];
  const from = (token: unknown): object => ({
    provide: optionsToken,
    inject: [token],
    useFactory: (factory: AllotOptionsFactory): unknown => factory.createAllotOptions(),
  });
  if ('useClass' in source) return [source.useClass, from(source.useClass)];
  if ('useExisting' in source) return [from(source.useExisting)];
  throw new Refusal('invalid', 'AllotModule.forRootAsync needs useFactory, useClass or useExisting.');
}
