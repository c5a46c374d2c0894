import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DescribedTask, TaskView } from '#contracts';
import { call } from '../../data/api';
import { Facts } from '../../parts/details';
import { amounts, number } from '../../parts/format';
import { Section } from '../../parts/page';
import { clock } from './run-time';

const withheldTexts = {
  private: "Only its owner and the cluster's admins may see it",
  erased: 'Erased',
  altered: 'Not shown, since it does not match its hash',
};

/** As it could be typed into a shell. */
const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** Adds the commands to an app's tasks. Those of an archived app come wholly from the log. */
export function useTasks(
  id: string,
  held: TaskView[] | undefined,
): { tasks: DescribedTask[]; error: Error | null } {
  const { data, error } = useQuery({
    queryKey: ['described', id, held?.length],
    queryFn: ({ signal }) => call('app.describe', { id }, signal),
    refetchInterval: 30_000,
  });
  if (!held) return { tasks: data?.tasks ?? [], error };
  const described = new Map(data?.tasks.map((task) => [task.name, task]));
  const tasks = held.map((task) => {
    const { command, cwd, withheld } = described.get(task.name) ?? {};
    return { ...task, command, cwd, withheld };
  });
  return { tasks, error: null };
}

function countsOf(task: TaskView, hasEnded: boolean): string {
  const { count, listed, done, failed, running, pending, blocked = 0, delayed = 0 } = task;
  const unfinished = hasEnded ? (listed ?? count) - done - failed - running : 0;
  const counts = {
    done,
    failed,
    running,
    waiting: pending,
    'after dependencies': blocked,
    'to retry': delayed,
    unfinished,
  };
  const told = Object.entries(counts).flatMap(([word, many]) => (many > 0 ? `${number(many)} ${word}` : []));
  const all = `${listed === undefined ? '' : `${number(listed)} of `}${number(count)}`;
  return told.length > 0 ? `${all}: ${told.join(', ')}` : all;
}

export function AppTasks({
  tasks,
  error,
  hasEnded,
}: ReturnType<typeof useTasks> & { hasEnded: boolean }): ReactNode {
  return (
    <Section title="Tasks">
      {tasks.length === 0 && <p className="muted">{error?.message ?? 'None.'}</p>}
      {tasks.map((task) => (
        <div className="task" key={task.name}>
          <h4>{task.master ? `${task.name} (master)` : task.name}</h4>
          <Facts
            facts={{
              Command: task.withheld ? (
                <span className="muted">{withheldTexts[task.withheld]}</span>
              ) : (
                task.command && <code>{task.command.map(quoted).join(' ')}</code>
              ),
              Folder: task.cwd,
              'Each asks for': amounts(task.resources),
              'Time limit': clock(task.maxRuntime),
              After: task.after?.join(', '),
              Containers: countsOf(task, hasEnded),
            }}
          />
        </div>
      ))}
    </Section>
  );
}
