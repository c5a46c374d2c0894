import type { Commit } from '#runtime/replica/ports';
import { DecisionJudge, type Judgement } from './decision-judge';

const judge = new DecisionJudge();

export function take(commits: Commit[]): Judgement {
  for (const commit of commits) judge.take(commit);
  return judge.judgement();
}
