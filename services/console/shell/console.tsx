import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { Component, type ReactNode, Suspense, useEffect, useState } from 'react';
import { useAddress } from '../data/address';
import { useToken } from '../data/session';
import { Empty } from '../parts/loaded';
import { Landing } from './landing';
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

function SignedIn({ token }: { token: string }): ReactNode {
  const [client] = useState(() => new QueryClient({ defaultOptions: { queries } }));
  const { view, params } = useAddress();
  const Content = view === '' ? Landing : views.find(({ name }) => name === view)?.Content;
  useEffect(listenForShortcuts, []);
  return (
    <QueryClientProvider client={client}>
      <div className="shell" data-past={params.at !== undefined}>
        <Sidebar token={token} />
        <TimeBar />
        <main>
          <ErrorBoundary key={view}>
            <Suspense>
              {Content ? <Content /> : <Empty title="There is no such view">Choose one from the menu.</Empty>}
            </Suspense>
          </ErrorBoundary>
        </main>
      </div>
    </QueryClientProvider>
  );
}

/** Nothing that was read with one token is kept for the next. */
export function Console(): ReactNode {
  const token = useToken();
  return token ? <SignedIn key={token} token={token} /> : <SignIn />;
}
