import type { AuditCall, Body } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import type { AsyncReply } from '#runtime/replica/async-reply';
import { describeApp } from '../apps/describe-app';
import { specOfApp } from '../apps/spec-of-app';
import type { History } from '../history';
import { explain } from '../stories/explain';
import { reportUsage } from '../usage/usage';
import { readLog } from './log';
import { queryPast } from './query';

type Question<Call extends AuditCall> = (
  history: History,
  body: Body<Call>,
  user: string,
) => AsyncReply<Call>;

const questions: { [Call in AuditCall]: Question<Call> } = {
  'app.describe': describeApp,
  'app.spec': specOfApp,
  'audit.log': readLog,
  'audit.query': queryPast,
  'audit.explain': explain,
  'audit.usage': reportUsage,
};

export async function requireIndexed(history: History): Promise<void> {
  if (await history.catchUp(limits.eventsIndexedPerQuestion)) return;
  const reached = `and has reached position ${history.present.seq}`;
  throw new Refusal('unavailable', `The audit service is still indexing the log, ${reached}; ask again.`);
}

/** The answer takes in every commit that was acknowledged before the question. One question at a time. */
export async function answer<Call extends AuditCall>(
  history: History,
  call: Call,
  body: Body<Call>,
  user: string,
): AsyncReply<Call> {
  await requireIndexed(history);
  return answerAsIndexed(history, call, body, user);
}

/** The answer as of the position that the history has reached. */
export function answerAsIndexed<Call extends AuditCall>(
  history: History,
  call: Call,
  body: Body<Call>,
  user: string,
): AsyncReply<Call> {
  const question: Question<Call> = questions[call];
  return question(history, body, user);
}
