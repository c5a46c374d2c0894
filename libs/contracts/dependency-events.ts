import type { AppState } from './replies';

export type AppResultState = Exclude<AppState, 'pending' | 'running'>;

/** What a submission says of the apps that must succeed first. */
export interface AppDependencies {
  /** All that it named. */
  after?: string[];
  /** Those that had not ended. */
  awaits?: string[];
  /** The first that had ended without success. The app fails in the same commit. */
  unmet?: { app: string; state: AppResultState };
}

/** The tasks that it comes after have succeeded, so it begins to ask. */
export interface TaskReady {
  type: 'task.ready';
  /** The app's last change. */
  cause: number;
  app: string;
  task: string;
}
