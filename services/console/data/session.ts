import { useSyncExternalStore } from 'react';

const tokenKey = 'allot.token';
let ending: string | undefined;

/** The browser tells only the other tabs of a change. */
const announce = (): boolean => dispatchEvent(new Event('storage'));

function subscribe(changed: () => void): () => void {
  addEventListener('storage', changed);
  return () => removeEventListener('storage', changed);
}

export const storedToken = (): string | null => localStorage.getItem(tokenKey);
export const useToken = (): string | null => useSyncExternalStore(subscribe, storedToken);

/** Why the gateway ended the last session, if it did. */
export const whySignedOut = (): string | undefined => ending;

export function signIn(token: string): void {
  localStorage.setItem(tokenKey, token);
  announce();
}

export function signOut(reason?: string): void {
  ending = reason;
  localStorage.removeItem(tokenKey);
  announce();
}

const replaceQuestion =
  'This link would sign you out, and in as the holder of its token. Go on only if you know that the token is yours.';

/**
 * Any site can open such a link, so it replaces a session only with consent.
 * The token leaves the address at once, so that a copied link never carries it.
 */
export function takeTokenFromAddress(): void {
  if (!location.hash.startsWith('#token=')) return;
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  location.replace('#/');
  const current = storedToken();
  if (token && token !== current && (!current || confirm(replaceQuestion))) signIn(token);
}
