/** How many indexes a task runs: those that it lists, or else all below its count. */
export function countIndexes({ count, indexes }: { count: number; indexes?: number[] }): number {
  return indexes === undefined ? count : indexes.length;
}
