import { useMemo, useSyncExternalStore } from 'react';

/** An empty or absent value leaves the parameter out. */
export type Params = Record<string, string | number | undefined>;

/** `#/apps?state=pending&id=sweep-7&at=1200`: the view, its filters, what is open in it, and the moment. */
export interface Address {
  view: string;
  params: Partial<Record<string, string>>;
}

function parse(hash: string): Address {
  const [, view, query] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  const pairs = [...new URLSearchParams(query)].filter(([, value]) => value !== '');
  return { view: view ?? '', params: Object.fromEntries(pairs) };
}

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

export function useAddress(): Address {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

/** Another view keeps only the moment. With no view, the present one keeps all that is not given. */
export function hrefOf(from: Address, view: string | undefined, params: Params = {}): string {
  const all = { ...(view ? { at: from.params.at } : from.params), ...params };
  const pairs = Object.entries(all).flatMap(([key, value]) =>
    value === undefined || value === '' ? [] : [[key, String(value)]],
  );
  const query = new URLSearchParams(pairs).toString().replaceAll('%3A', ':');
  return `#/${view ?? from.view}${query && `?${query}`}`;
}

export function go(view: string | undefined, params?: Params): void {
  location.assign(hrefOf(parse(location.hash), view, params));
}

/** Leaves no step for the Back button. */
export function adjust(params: Params): void {
  location.replace(hrefOf(parse(location.hash), undefined, params));
}
