export * from './ask-node';
export * from './authorization';
export * from './connect';
export * from './keep-asking';
export * from './nats-bus';
export * from './nats-problems';
export * from './url';
