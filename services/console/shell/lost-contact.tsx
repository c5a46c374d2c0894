import { type ReactNode, use } from 'react';
import { ContactContext } from '../data/contact';
import { useAt } from '../data/reads';
import { Age } from '../parts/age';

/** Marks the whole page as old. The past does not grow old, and may still be read while the scheduler is away. */
export function LostContact(): ReactNode {
  const [{ state, cause, answeredMs }, at] = [use(ContactContext), useAt()];
  if (state !== 'lost') return null;
  const old = at === undefined && answeredMs > 0;
  return (
    <p className="banner lost-contact">
      <span role="alert">
        {old && <strong>This may be out of date.</strong>} {cause}
      </span>{' '}
      {old && (
        <>
          The last answer came <Age sinceMs={answeredMs} />.
        </>
      )}
    </p>
  );
}
