import { readCommits } from '#runtime/postgres/read-commits';
import { withJudgeThread } from '../verify/judge-thread';
import { type Watch, verifyDatabase } from '../verify/verify-database';
import type { ReportSource } from './report';

/** Both readings of the log pass through `follow`, which may show progress, or stop them by throwing. */
export function databaseSource(url: string, follow: Watch): ReportSource {
  return {
    kind: 'database',
    // The rest of the address may hold a password.
    name: /^[^/]*\/\/[^/]*\/([\w.-]+)(\?|$)/.exec(url)?.[1] ?? 'of the cluster',
    commits: () => follow(readCommits(url)),
    verify: (anchor, watch) =>
      withJudgeThread((judge) => verifyDatabase(url, { anchor, judge }, (commits) => watch(follow(commits)))),
  };
}
