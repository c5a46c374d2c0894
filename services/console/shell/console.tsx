import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { Component, type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { useAddress } from '../data/address';
import { ContactContext, useContact } from '../data/contact';
import { useToken } from '../data/session';
import { Empty } from '../parts/loaded';
import { keepFocus } from '../parts/page';
import { Landing } from './landing';
import { LostContact } from './lost-contact';
import { listenForShortcuts } from './shortcuts';
import { Sidebar } from './sidebar';
import { SignIn } from './sign-in';
import { TimeBar } from './time-bar';
import { views } from './views';

/** Keeps a view that fails from blanking the whole console. */
class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <Empty title="This view failed">Reload the page. The cause: {error.message}</Empty>;
  }
}

/** Reads of the present repeat by themselves. A browser without a network still reaches its own machine. */
const queries = { retry: false, networkMode: 'always', gcTime: 30_000 } as const;

/** The view comes as a child, so that it is not drawn again with each answer to the probe. */
function Shell({ token, children }: { token: string; children: ReactNode }): ReactNode {
  const [{ view, params }, contact] = [useAddress(), useContact()];
  const [main, lastView] = [useRef<HTMLElement>(null), useRef(view)];
  useEffect(listenForShortcuts, []);
  useEffect(() => {
    if (lastView.current !== view) keepFocus();
    lastView.current = view;
  }, [view]);
  return (
    <ContactContext value={contact}>
      <div className="shell" data-past={params.at !== undefined} data-contact={contact.state}>
        <Sidebar token={token} skip={() => main.current!.focus()} />
        <div className="top">
          <TimeBar />
          <LostContact />
        </div>
        <main ref={main} tabIndex={-1}>
          {children}
        </main>
      </div>
    </ContactContext>
  );
}

function SignedIn({ token }: { token: string }): ReactNode {
  const [client] = useState(() => new QueryClient({ defaultOptions: { queries } }));
  const { view } = useAddress();
  const Content = view === '' ? Landing : views.find(({ name }) => name === view)?.Content;
  return (
    <QueryClientProvider client={client}>
      <Shell token={token}>
        <ErrorBoundary key={view}>
          <Suspense>
            {Content ? <Content /> : <Empty title="There is no such view">Choose one from the menu.</Empty>}
          </Suspense>
        </ErrorBoundary>
      </Shell>
    </QueryClientProvider>
  );
}

/** Nothing that was read with one token is kept for the next. */
export function Console(): ReactNode {
  const token = useToken();
  return token ? <SignedIn key={token} token={token} /> : <SignIn />;
}
