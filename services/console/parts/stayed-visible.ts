import { useEffect, useState } from 'react';

const lingerMs = 150;

/** True once a row has stayed in sight for a moment, so that rows which scroll past ask the server nothing. */
export function useStayedVisible(): boolean {
  const [stayed, setStayed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setStayed(true), lingerMs);
    return (): void => clearTimeout(timer);
  }, []);
  return stayed;
}
