export * from './backup-file';
export * from './restore';
