export * from './ideal';
export * from './patience';
export * from './review';
export * from './round';
export * from './may-have-work';
