import { type ReactNode, useEffect, useRef, useState } from 'react';

/** Scrolls an element that is too large for it, and is then a stop for Tab, so that the arrow keys can. */
export function Scroller({ children }: { children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [overflows, setOverflows] = useState(false);
  useEffect(() => {
    const outer = box.current!;
    const observer = new ResizeObserver(() =>
      setOverflows(outer.scrollWidth > outer.clientWidth || outer.scrollHeight > outer.clientHeight),
    );
    for (const element of [outer, ...outer.children]) observer.observe(element);
    return (): void => observer.disconnect();
  }, []);
  return (
    <div className="scroller" ref={box} tabIndex={overflows ? 0 : undefined}>
      {children}
    </div>
  );
}
