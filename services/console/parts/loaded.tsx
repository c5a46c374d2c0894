import { type ReactNode, use } from 'react';
import type { ErrorCode } from '#contracts/wire';
import { adjust } from '../data/address';
import { Refused, mayPass } from '../data/api';
import { ContactContext, lateMs, useLasted } from '../data/contact';
import { type Loading, useAt } from '../data/reads';
import { Age } from './age';

const titles: Record<ErrorCode, string> = {
  forbidden: 'You may not see this',
  'not-found': 'Not found',
  invalid: 'This cannot be asked',
  conflict: 'Nothing to show',
  internal: 'Allot met a fault',
  unavailable: 'The cluster does not answer',
};

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="notice">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

function Problem({ error, retry }: { error: Error; retry: () => unknown }): ReactNode {
  const past = useAt() !== undefined;
  return (
    <div className="notice" role="alert">
      <strong>{error instanceof Refused ? titles[error.code] : 'Something went wrong'}</strong>
      <p>{error.message}</p>
      {mayPass(error) ? (
        <button onClick={() => retry()}>Try again</button>
      ) : (
        past && <button onClick={() => adjust({ at: undefined })}>Return to the present</button>
      )}
    </div>
  );
}

/** One service may hang while the others answer. When none does, the shell marks the whole page. */
function OldAnswer({ from }: { from: Loading<unknown> }): ReactNode {
  const { error, isFetching = false, dataUpdatedAt = 0 } = from;
  const [{ state }, present] = [use(ContactContext), useAt() === undefined];
  const aged = present && dataUpdatedAt > 0;
  const late = useLasted(aged && isFetching, lateMs);
  if ((present && state === 'lost') || !(error || late)) return null;
  return (
    <p className="banner">
      <span role={error ? 'alert' : 'status'}>
        {error ? `This may be out of date. ${error.message}` : 'A newer answer is slow to come.'}
      </span>{' '}
      {aged && (
        <>
          This one came <Age sinceMs={dataUpdatedAt} />.
        </>
      )}
    </p>
  );
}

/** Shows an answer, or why there is none. During an outage the last answer stays, marked as old. */
export function Loaded<Data>(props: { from: Loading<Data>; children: (data: Data) => ReactNode }): ReactNode {
  const { data, error, isPlaceholderData, refetch } = props.from;
  if (error && (data === undefined || !mayPass(error))) return <Problem error={error} retry={refetch} />;
  if (data === undefined)
    return (
      <div className="notice waiting" role="status">
        Loading…
      </div>
    );
  return (
    <div className="loaded" aria-busy={isPlaceholderData}>
      <OldAnswer from={props.from} />
      {props.children(data)}
    </div>
  );
}
