import { type ReactNode, useEffect, useState } from 'react';
import { duration, time } from './format';

/** `14s ago`, counting on. Keep it out of alerts, which would be read aloud at each change. */
export function Age({ sinceMs }: { sinceMs: number }): ReactNode {
  const [nowMs, setNowMs] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNowMs(Date.now()), 1000);
    return (): void => clearInterval(timer);
  }, []);
  return <time title={time(sinceMs)}>{duration(nowMs - sinceMs)} ago</time>;
}
