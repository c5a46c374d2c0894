import type { QueueView } from '#contracts';
import type { MetricFamily } from '#runtime/metrics/report';
import { type MetricSample, family } from './family';

/** Users' budgets are left out, since each user would be a series. */
export function budgetMetrics(queues: QueueView[]): MetricFamily[] {
  const budgets = queues.flatMap(({ path, budget }) => (budget ? { queue: path, ...budget } : []));
  if (budgets.length === 0) return [];
  const byResource = (field: 'hours' | 'spent'): MetricSample[] =>
    budgets.flatMap(({ queue, [field]: amounts }) =>
      Object.entries(amounts).map(([resource, hours]): MetricSample => [{ queue, resource }, hours]),
    );
  return [
    family(
      'allot_queue_budget_hours',
      "The queue's budget for a period; memory is in MiB-hours.",
      byResource('hours'),
    ),
    family(
      'allot_queue_budget_spent_hours',
      'What the queue has spent of it in this period.',
      byResource('spent'),
    ),
    family(
      'allot_queue_budget_renewal_timestamp_seconds',
      'When the next period begins.',
      budgets.map(({ queue, renewsAt }): MetricSample => [{ queue }, Date.parse(renewsAt) / 1000]),
    ),
  ];
}
