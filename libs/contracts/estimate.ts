/** When an app should get its next container. */
export interface Estimate {
  startsAt: string;
  /** `room`: nothing has to end first. `stated`: work ends at its `maxRuntime`. `history`: some ends as like jobs did. */
  basis: 'room' | 'stated' | 'history';
}

export interface NoEstimate {
  /** `budget` is the forecast's own limit on work. A queue's budget gives an estimate at its renewal. */
  code: 'unknown-length' | 'little-history' | 'uncertain' | 'no-start' | 'budget' | 'pending' | 'unavailable';
  message: string;
}

/** What a waiting app can expect. */
export interface Outlook {
  /** How many waiting tasks of other apps come before its first. */
  ahead?: number;
  estimate?: Estimate;
  /** Why there is no `estimate`. */
  noEstimate?: NoEstimate;
}
