import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';

/**
 * A view whose code loads when it is first shown. React's `lazy` would hold the view back until 300 ms after its
 * placeholder appeared, and with it the view's first request.
 */
export function deferred<Props extends object>(
  name: string,
  load: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  return function Deferred(props: Props): ReactNode {
    const { data: Content } = useQuery({
      queryKey: ['code', name],
      queryFn: load,
      staleTime: Infinity,
      gcTime: Infinity,
      throwOnError: true,
    });
    return Content ? <Content {...props} /> : null;
  };
}
