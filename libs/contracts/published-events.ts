import type { AllotEvent, TypesMatching } from './program-events';

type OwnerType = TypesMatching<'app.*' | 'reservation.*' | 'container.warned'>;
type ClusterType = TypesMatching<'node.*' | 'queue.*' | 'config.*'>;

/** What is published on `allot.v1.event.<type>.<user>`. */
export type OwnerEvent = Extract<AllotEvent, { type: OwnerType }>;

/** What is published on `allot.v1.cluster.<type>`. */
export type ClusterEvent = Extract<AllotEvent, { type: ClusterType }>;
