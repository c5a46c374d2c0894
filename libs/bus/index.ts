export * from './connect';
export * from './nats-bus';
export * from './keep-asking';
