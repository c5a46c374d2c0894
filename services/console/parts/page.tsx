import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from './link';

interface PageProps {
  title: string;
  summary?: ReactNode;
  controls?: ReactNode;
  panel?: ReactNode;
  children: ReactNode;
}

export function Page({ title, summary, controls, panel, children }: PageProps): ReactNode {
  useEffect(() => void (document.title = `${title} · Allot`), [title]);
  return (
    <>
      <section className="page">
        <header>
          <h1>{title}</h1>
          <span className="muted summary">{summary}</span>
          <div className="controls">{controls}</div>
        </header>
        {children}
      </section>
      {panel}
    </>
  );
}

/** When what had the focus has gone, the first of these that can takes it. */
export function keepFocus(...heirs: (Element | null)[]): void {
  for (const heir of [...heirs, document.querySelector('main')])
    if (document.activeElement === document.body) (heir as HTMLElement | null)?.focus();
}

/** The details of what is open. It takes the focus, and gives it back. */
export function Panel(props: { kind: string; title: string; children: ReactNode }): ReactNode {
  const { kind, title, children } = props;
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const before = document.activeElement;
    panel.current!.focus({ preventScroll: true });
    // In a narrow window it lies under the table.
    panel.current!.firstElementChild!.scrollIntoView({ block: 'nearest' });
    return (): void => keepFocus(before, document.querySelector('[role=grid]'));
  }, []);
  return (
    <aside className="panel" ref={panel} tabIndex={-1} aria-label={`${kind} ${title}`}>
      <header>
        <div>
          <span className="muted">{kind}</span>
          <h2>{title}</h2>
        </div>
        <Link params={{ id: undefined }} className="button" aria-label="Close" title="Close (Esc)">
          ✕
        </Link>
      </header>
      {children}
    </aside>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}
