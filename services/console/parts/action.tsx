import { type QueryClient, QueryClientProvider, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useSyncExternalStore } from 'react';
import { useAt } from '../data/reads';
import { storedToken } from '../data/session';
import type { Step } from '../data/steps';
import { ActionDialog, pastReason } from './action-dialog';
import type { Field, Values } from './action-fields';

export interface Plan {
  /** What will happen. It is shown before anything is sent. */
  says: ReactNode;
  /** With none, there is nothing to confirm yet, as while a field is empty. */
  steps: Step[];
}

export interface ActionProps {
  /** Of the button, and of the one that confirms unless `confirm` is given. */
  label: string;
  title: string;
  confirm?: string;
  /** Without the right there is no button. */
  allowed: boolean;
  /** Why it cannot be taken just now. */
  off?: string;
  /** It ends something for good. */
  danger?: boolean;
  primary?: boolean;
  fields?: Field[];
  /**
   * Called again whenever a field changes, and must change nothing. What it throws is shown. `key` is random, and the
   * same while the dialog is open: make ids of it, so that a second try cannot create a second thing.
   */
  plan: (values: Values, key: string) => Plan | Promise<Plan>;
  /** Called when the dialog closes after all its steps are done. */
  onDone?: () => void;
}

interface Opened {
  action: ActionProps;
  client: QueryClient;
  token: string | null;
  opener: HTMLElement;
}

let opened: Opened | undefined;
const listeners = new Set<() => void>();

function show(next?: Opened): void {
  opened = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** A button that opens a dialog. The dialog keeps the props of that moment, so its targets cannot change under it. */
export function Action(action: ActionProps): ReactNode {
  const [client, past] = [useQueryClient(), useAt() !== undefined];
  if (!action.allowed) return null;
  const off = past ? pastReason : action.off;
  return (
    <button
      type="button"
      className={action.primary ? 'primary' : undefined}
      aria-haspopup="dialog"
      aria-disabled={off !== undefined}
      title={off}
      onClick={({ currentTarget: opener }) => {
        if (off === undefined) show({ action, client, token: storedToken(), opener });
      }}
    >
      {action.label}
    </button>
  );
}

/** A row of `Action`s. It takes no room while all are hidden. */
export function Actions({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="actions" data-off={useAt() === undefined ? undefined : pastReason}>
      {children}
    </div>
  );
}

/** Mounted once, outside the views and the session: an action may end its own row or token, and its outcome must stay. */
export function OpenAction(): ReactNode {
  const shown = useSyncExternalStore(subscribe, () => opened);
  return (
    shown && (
      <QueryClientProvider client={shown.client}>
        <ActionDialog {...shown} close={() => show()} />
      </QueryClientProvider>
    )
  );
}
