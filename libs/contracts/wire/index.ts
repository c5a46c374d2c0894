export {
  type CredentialKind,
  type Holder,
  credentialKinds,
  holderOf,
  inboxPrefixOf,
  loginOf,
  withLogin,
} from './credentials';
export { limits } from './limits';
export { printable } from './printable';
export { type ErrorCode, type Failure, type Finding, Refusal, quote, statusByCode } from './refusal';
export {
  type ServiceName,
  type Writer,
  namePattern,
  nameRule,
  queueNamePattern,
  queueNameRule,
  serviceNames,
  subjectPrefixes,
  subjects,
  writers,
} from './subjects';
export { type AppSort, appSorts, appStates } from './app-lists';
