import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';

/**
 * A view whose code loads when it is first shown. React's `lazy` would hold the view back until 300 ms after its
 * placeholder appeared, and with it the view's first request.
 */
export function deferred(name: string, load: () => Promise<ComponentType>): ComponentType {
  return function Deferred(): ReactNode {
    const { data: Content } = useQuery({
      queryKey: ['code', name],
      queryFn: load,
      staleTime: Infinity,
      gcTime: Infinity,
      throwOnError: true,
    });
    return Content ? <Content /> : null;
  };
}
