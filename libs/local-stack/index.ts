export { readCredentialFiles, writeCredentialFiles } from './credential-files';
export { ensureServers } from './ensure-servers';
export { type ChildSpec, type Stack, type StackOptions, startStack } from './stack';
export { lockFolder } from './home-lock';
export { identify, isRunning } from './process-identity';
