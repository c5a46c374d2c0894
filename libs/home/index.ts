export * from './connection';
export * from './folder';
export * from './redact';
export * from './token';
