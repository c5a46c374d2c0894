import { queuesDownTo } from '#audit/verify/arithmetic/queue-rules';
import {
  type Budget,
  type Configuration,
  type Event,
  builtInConfiguration,
  upcastConfiguration,
} from '#contracts';

/** A budget of which the log has marked 100% in this period. */
export interface ReachedBudget {
  resource: string;
  borrows: boolean;
  /** False if it may have been lifted since, by a larger budget or a new count. */
  isSure: boolean;
}

interface Mark {
  queue: string;
  user: string | undefined;
  resource: string;
  isSure: boolean;
}

/** Which budgets are spent, going by the log's marks alone. */
export class ReachedBudgets {
  private config: Configuration = builtInConfiguration;
  private readonly marks = new Map<string, Mark>();

  take(event: Event): void {
    if (event.type === 'config.applied') this.config = upcastConfiguration(event.config);
    if (event.type === 'budget.reached' && event.percent === 100) {
      const { queue, user, resource } = event;
      this.marks.set(JSON.stringify([queue, user, resource]), { queue, user, resource, isSure: true });
    }
    if (event.type !== 'config.applied' && event.type !== 'budget.renewed' && event.type !== 'budget.carried')
      return;
    for (const [key, mark] of this.marks) {
      const budget = this.budgetOf(mark);
      if (!budget || (event.type === 'budget.renewed' && budget.per === event.per)) this.marks.delete(key);
      else if (event.type !== 'budget.renewed') mark.isSure = false;
    }
  }

  /** Those that bear on a user's work in a leaf. */
  over(leaf: string, user: string): ReachedBudget[] {
    return [...this.marks.values()]
      .filter((mark) => `${leaf}.`.startsWith(`${mark.queue}.`) && (mark.user ?? user) === user)
      .map((mark) => ({
        resource: mark.resource,
        borrows: this.budgetOf(mark)?.whenSpent === 'borrow',
        isSure: mark.isSure,
      }));
  }

  /** The path of an auto-created queue does not say whether it is a leaf, so both templates are tried. */
  private budgetOf({ queue, user }: Mark): Budget | undefined {
    const key = user === undefined ? 'budget' : 'userBudget';
    const [asLeaf, asParent] = [
      queuesDownTo(this.config, queue).at(-1)!,
      queuesDownTo(this.config, `${queue}.*`).at(-2)!,
    ];
    return asLeaf.rules[key] ?? asParent.rules[key];
  }
}
