import { type ReactNode, useMemo, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { VersionView } from '#contracts';
import { Refused } from '../../data/api';
import { useRights } from '../../data/rights';
import { Action } from '../../parts/action';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';
import { Apply, allowMoveLabel } from './apply';
import { Changes } from './changes';
import { useCheck } from './check';
import { Difference } from './difference';
import { type Draft, useDraft } from './draft';
import { DraftFile } from './draft-file';
import { Editor, type EditorHandle } from './editor';
import { Findings } from './findings';
import { Overtaken } from './overtaken';
import { isFromXml, useVersionText } from './versions';
import { Whatif } from './whatif';
import { useWhatif } from './whatif-run';

interface Props {
  versions: VersionView[];
  latest: { version: number; yaml: string };
}

function Workspace({ versions, latest }: Props): ReactNode {
  const { admin } = useRights();
  const { draft: stored, setDraft, saved } = useDraft();
  const draft = stored ?? { version: latest.version, text: latest.yaml };
  const { version, text } = draft;
  const [editor, [allowMove, setAllowMove]] = [useRef<EditorHandle>(null), useState(false)];
  const [check, whatif] = [useCheck(text, latest.version, allowMove, admin), useWhatif()];
  // Only admins may ask for a dry run. Others learn of errors when a what-if refuses the text.
  const refusal = whatif.run?.text === text ? whatif.run.error : undefined;
  const refused = useMemo(() => (refusal instanceof Refused ? refusal.findings : undefined) ?? [], [refusal]);
  const findings = admin ? check.findings : refused;
  const inForce = versions[latest.version - 1];
  const isUnchanged = (next: string): boolean => version === latest.version && next === latest.yaml;
  const setText = (next: string): void => setDraft(isUnchanged(next) ? undefined : { version, text: next });
  // The button that was pressed goes, so the editor takes the focus.
  const catchUp = (next: Draft): void => {
    flushSync(() => setDraft(next));
    editor.current!.goTo(1);
  };
  const discard = (): Promise<{ text: string }> => {
    setDraft(undefined);
    return Promise.resolve({ text: 'Your text is discarded.' });
  };
  return (
    <div className="scrolling workspace">
      {version !== latest.version && (
        <Overtaken draft={draft} setDraft={catchUp} since={versions.slice(version)} latest={latest} />
      )}
      {inForce && isFromXml(inForce) && (
        <p className="banner">
          Version {inForce.version} came from Hadoop's XML files, and its YAML has every setting that Allot
          took from them. Applying here does not change those files, so applying them again would undo it.
        </p>
      )}
      {!saved && (
        <p className="banner" role="alert">
          The browser has no room to keep this text, so a reload would lose your edits. Download it.
        </p>
      )}
      <div className="writing">
        {/* Undo must not bring back a text from before another admin's version. */}
        <Editor
          key={version}
          ref={editor}
          text={text}
          onChange={setText}
          findings={check.current || !admin ? findings : undefined}
        />
        <Findings findings={findings} goTo={(line) => editor.current!.goTo(line)} />
        <div className="buttons">
          <Apply draft={draft} setDraft={setDraft} check={check} allowMove={allowMove} />
          <DraftFile text={text} onText={setText} />
          <Action
            label="Discard"
            title="Discard your text"
            danger
            allowed={stored !== undefined}
            plan={() => ({
              says: `Your edits and comments are lost, and the editor shows version ${latest.version}.`,
              steps: [{ run: discard }],
            })}
          />
        </div>
        <p className="muted">
          The log keeps settings, without comments or layout. Your text stays in this browser, also after it
          is applied. F8 goes to the next error, Ctrl+] indents, and Tab leaves the editor.
        </p>
      </div>
      <div className="effects">
        <Section title={`Changes from version ${latest.version}`}>
          {admin ? (
            <div className="loaded" aria-busy={!check.current}>
              {check.reply ? (
                <Changes of={check.reply} />
              ) : (
                <p className="muted">{check.current ? 'They show once there is no error.' : 'Checking…'}</p>
              )}
            </div>
          ) : (
            <Difference before={latest.yaml} after={text} />
          )}
          {(check.conflict === true || allowMove) && (
            <label className="buttons">
              <input
                type="checkbox"
                checked={allowMove}
                onChange={({ target }) => setAllowMove(target.checked)}
              />
              {allowMoveLabel} (allowMove)
            </label>
          )}
        </Section>
        <Whatif text={text} whatif={whatif} />
      </div>
    </div>
  );
}

/** The editor, with the changes that its text makes and a what-if. An auditor has all but Apply. */
export function Edit({ versions }: Pick<Props, 'versions'>): ReactNode {
  const latest = useVersionText(versions.length);
  return <Loaded from={latest}>{(shown) => <Workspace versions={versions} latest={shown} />}</Loaded>;
}
