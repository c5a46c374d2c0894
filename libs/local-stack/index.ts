export { readCredentialFiles, writeCredentialFiles } from './credential-files';
export { type Account, lookUpAccount, mayAccess } from './account';
export { ensureServers } from './ensure-servers';
export { type ChildSpec, type Stack, type StackOptions, nodeFlags, startStack } from './stack';
export { lockFolder } from './home-lock';
export type { ListenFlags } from './listener';
export { databaseOwner, isRoot } from './postgres-account';
export { identify, isRunning } from './process-identity';
