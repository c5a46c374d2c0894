export * from './connect';
export * from './nats-bus';
