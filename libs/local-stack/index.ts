export { ensureServers } from './ensure-servers';
export { type ChildSpec, type Stack, type StackOptions, startStack } from './stack';
