/** In the order of an app's life, which is also how lists sort them. */
export const appStates = ['pending', 'running', 'succeeded', 'failed', 'killed'] as const;

/** What `app.list` can sort by. */
export const appSorts = [
  'submitted',
  'name',
  'user',
  'queue',
  'state',
  'priority',
  'running',
  'waiting',
] as const;
export type AppSort = (typeof appSorts)[number];
