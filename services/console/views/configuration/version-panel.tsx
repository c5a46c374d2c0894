import type { ReactNode } from 'react';
import type { VersionView } from '#contracts';
import { useRights } from '../../data/rights';
import { Actions } from '../../parts/action';
import { Facts } from '../../parts/details';
import { time } from '../../parts/format';
import { Open, UserLink } from '../../parts/link';
import { Loaded } from '../../parts/loaded';
import { Section } from '../../parts/page';
import { Story } from '../../parts/story';
import { RollBack } from './apply';
import { Changes } from './changes';
import { Difference } from './difference';
import { isFromXml, useVersionText } from './versions';

/** `inForce` is undefined until the whole list has come. */
function VersionActions({ version, inForce }: { version: number; inForce: number | undefined }): ReactNode {
  return <Actions>{inForce !== undefined && <RollBack version={version} inForce={inForce} />}</Actions>;
}

export function BuiltInDetails({ inForce }: { inForce: number | undefined }): ReactNode {
  const text = useVersionText(0);
  return (
    <>
      <VersionActions version={0} inForce={inForce} />
      <p>The built-in configuration, in which every setting has its default.</p>
      <Loaded from={text}>{({ yaml }) => <pre className="code">{yaml}</pre>}</Loaded>
    </>
  );
}

export function VersionDetails({
  applied,
  inForce,
}: {
  applied: VersionView;
  inForce: number | undefined;
}): ReactNode {
  const { version, seq, user, at, comment } = applied;
  const [before, after] = [useVersionText(version - 1), useVersionText(version)];
  const { admin, auditor } = useRights();
  const event = (
    <Open view="events" id={String(seq)}>
      Position {seq}
    </Open>
  );
  return (
    <>
      <VersionActions version={version} inForce={inForce} />
      <Facts
        facts={{
          'Applied by': <UserLink name={user} />,
          At: time(at),
          Comment: comment,
          'Made from': isFromXml(applied) ? "Hadoop's XML files, shown here as YAML" : undefined,
          Event: admin || auditor ? event : undefined,
        }}
      />
      <Section title="Changes">
        <Changes of={applied} applied />
      </Section>
      <Section title={`Against version ${version - 1}`}>
        <Loaded from={before}>
          {(old) => (
            <Loaded from={after}>
              {({ yaml }) => (
                <>
                  <Difference before={old.yaml} after={yaml} />
                  <details>
                    <summary>The whole file</summary>
                    <pre className="code">{yaml}</pre>
                  </details>
                </>
              )}
            </Loaded>
          )}
        </Loaded>
      </Section>
      <Story of={{ version }} />
    </>
  );
}
