import { useMemo, useSyncExternalStore } from 'react';
import { useRights } from '../../data/rights';

export interface Draft {
  /** The version that it began from, and the only one that it may replace. */
  version: number;
  text: string;
  /** It was applied as that version, and is kept for its comments and layout. */
  applied?: true;
}

/** What the browser's storage had no room for. */
const unsaved = new Map<string, string>();
const changed = 'allot.draft';

/** The browser tells of other tabs' changes, so that all tabs show one draft. */
function subscribe(listener: () => void): () => void {
  for (const type of ['storage', changed]) addEventListener(type, listener);
  return () => ['storage', changed].forEach((type) => removeEventListener(type, listener));
}

function save(key: string, draft: Draft | undefined): void {
  unsaved.delete(key);
  try {
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
  } catch {
    unsaved.set(key, JSON.stringify(draft));
  }
  dispatchEvent(new Event(changed));
}

export interface StoredDraft {
  draft: Draft | undefined;
  setDraft: (draft: Draft | undefined) => void;
  /** False if a reload would lose the latest edits. */
  saved: boolean;
}

/** The signed-in user's own. It outlasts their session, so that a token that ends costs no work. */
export function useDraft(): StoredDraft {
  const { kind, user } = useRights();
  const key = `allot.draft.${kind}.${user}`;
  const json = useSyncExternalStore(subscribe, () => unsaved.get(key) ?? localStorage.getItem(key));
  const draft = useMemo(() => (json === null ? undefined : (JSON.parse(json) as Draft)), [json]);
  return { draft, setDraft: (next) => save(key, next), saved: !unsaved.has(key) };
}
