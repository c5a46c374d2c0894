import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Chapter, Request, StoryNames } from '#contracts';
import { call } from '../data/api';
import { useLogStart, useMoment } from '../data/moment';
import { refreshMs } from '../data/reads';
import { useRights } from '../data/rights';
import { time } from './format';
import { Link } from './link';
import { LinkedText } from './linked-text';
import { Loaded } from './loaded';
import { Section } from './page';

function ChapterText({ chapter, names }: { chapter: Chapter; names: StoryNames }): ReactNode {
  const { forbidden } = useLogStart();
  return (
    <>
      <h4>{chapter.title}</h4>
      <ol className="story">
        {chapter.sentences.map(({ seq, at, text }, place) => (
          <li key={place}>
            {forbidden ? (
              <time>{time(at)}</time>
            ) : (
              <Link params={{ at: seq }} title="Go to this moment">
                <time>{time(at)}</time>
              </Link>
            )}
            <span>
              <LinkedText text={text} names={names} />
            </span>
          </li>
        ))}
      </ol>
    </>
  );
}

/** At a past moment, the story stops there. */
function ToldStory({ of }: { of: Request<'audit.explain'> }): ReactNode {
  const { at, seq = 0 } = useMoment();
  const story = useQuery({
    queryKey: ['story', of],
    queryFn: ({ signal }) => call('audit.explain', of, signal),
    // A story that reaches the moment has no more to say of it.
    refetchInterval: ({ state }) => (at === undefined || (state.data?.seq ?? 0) < seq) && 2 * refreshMs,
  });
  const cut = (chapters: Chapter[]): Chapter[] =>
    chapters
      .map(({ title, sentences }) => ({
        title,
        sentences: sentences.filter((sentence) => at === undefined || sentence.seq <= seq),
      }))
      .filter(({ sentences }) => sentences.length > 0);
  return (
    <Section title="Story">
      <Loaded from={story}>
        {({ chapters, names }) =>
          cut(chapters).map((chapter, place) => <ChapterText key={place} chapter={chapter} names={names} />)
        }
      </Loaded>
    </Section>
  );
}

/** Only for those who may read it: admins, auditors, and the `owner` of what it is about. */
export function Story({ of, owner }: { of: Request<'audit.explain'>; owner?: string }): ReactNode {
  const { auditor, user } = useRights();
  return (auditor || (owner !== undefined && owner === user)) && <ToldStory of={of} />;
}
