import { type ReactNode, useMemo } from 'react';
import type { VersionView } from '#contracts';
import { time } from '../../parts/format';
import { UserLink, VersionLink } from '../../parts/link';
import { Changes } from './changes';
import type { Draft } from './draft';
import { merge } from './merge';
import { useVersionText } from './versions';

const maxVersionsShown = 20;

interface Props {
  draft: Draft;
  setDraft: (draft: Draft) => void;
  /** The versions after the draft's. */
  since: VersionView[];
  latest: { version: number; yaml: string };
}

/** Says who changed what under a draft. It cannot be applied until its author has chosen what becomes of that. */
export function Overtaken({ draft, setDraft, since, latest }: Props): ReactNode {
  const { version, yaml } = latest;
  const base = useVersionText(draft.version);
  const merged = useMemo(
    () => (base.data?.version === draft.version ? merge(base.data.yaml, draft.text, yaml) : undefined),
    [base.data, draft, yaml],
  );
  return (
    <div className="banner overtaken" role="alert">
      <strong>
        Your text began from version {draft.version}, and version {version} is now in force.
      </strong>
      {since.length > maxVersionsShown && (
        <p>
          These are the last {maxVersionsShown} of {since.length} versions.
        </p>
      )}
      {since.slice(-maxVersionsShown).map((one) => (
        <div key={one.version}>
          <p>
            <UserLink name={one.user} /> applied <VersionLink version={one.version} /> on {time(one.at)}
            {one.comment ? `: ${one.comment}` : '.'}
          </p>
          <Changes of={one} applied />
        </div>
      ))}
      {merged === undefined && !base.isFetching && (
        <p>
          These changes cannot be merged into your text line by line. Make those that should stay by hand.
        </p>
      )}
      <div className="buttons">
        {merged !== undefined && (
          <button className="primary" onClick={() => setDraft({ version, text: merged })}>
            Merge them into my text
          </button>
        )}
        <button onClick={() => setDraft({ version, text: draft.text })}>Keep my text as it is</button>
      </div>
      <p>If you keep your text, applying it undoes those of these changes that it lacks.</p>
    </div>
  );
}
