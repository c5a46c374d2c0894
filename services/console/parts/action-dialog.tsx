import * as Dialog from '@radix-ui/react-dialog';
import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useAt } from '../data/reads';
import { useToken } from '../data/session';
import { type Outcome, type Step, randomHex, runSteps } from '../data/steps';
import type { ActionProps, Plan } from './action';
import { FieldInput, initialTexts, valuesOf, withLabel } from './action-fields';
import { Outcomes } from './action-outcomes';

export const pastReason = 'Actions are off while the past is shown.';

type Texts = Record<string, string>;

interface Planned extends Plan {
  /** What it was made of. */
  texts?: Texts;
  problem?: string;
}

function usePlan({ plan }: ActionProps, texts: Texts): Planned {
  const [key] = useState(() => randomHex(6));
  const [planned, setPlanned] = useState<Planned>({ says: null, steps: [] });
  useEffect(() => {
    let wanted = true;
    void Promise.resolve()
      .then(() => plan(valuesOf(texts), key))
      .catch(({ message }: Error) => ({ says: null, steps: [], problem: message }))
      .then((made) => wanted && setPlanned({ ...made, texts }));
    return (): void => void (wanted = false);
  }, [plan, texts, key]);
  return planned;
}

interface Props {
  action: ActionProps;
  /** The token that it was opened with. */
  token: string | null;
  opener: HTMLElement;
  close: () => void;
}

export function ActionDialog({ action, token, opener, close }: Props): ReactNode {
  const { title, label, confirm = label, danger, fields = [], onDone } = action;
  const [client, past, sameSession] = [useQueryClient(), useAt() !== undefined, useToken() === token];
  const [texts, setTexts] = useState(() => initialTexts(fields));
  const { says, steps, problem, texts: plannedTexts } = usePlan(action, texts);
  const [outcomes, setOutcomes] = useState<ReadonlyMap<Step, Outcome>>(new Map());
  const [busy, setBusy] = useState(false);
  // State changes only with the next render, and a second click may come before it.
  const sending = useRef(false);
  const result = useRef<HTMLDivElement>(null);

  const finished = outcomes.size > 0 && steps.every((step) => outcomes.get(step)?.state === 'done');
  // Once something may have happened, a second try must send the same.
  const begun = [...outcomes.values()].some(({ state }) => state !== 'refused');
  const off = past ? pastReason : sameSession ? undefined : 'The session has ended.';
  const ready = !busy && !finished && !off && plannedTexts === texts && steps.length > 0;

  async function send(): Promise<void> {
    if (!ready || sending.current) return;
    sending.current = true;
    setBusy(true);
    result.current?.focus();
    await runSteps(steps, outcomes, setOutcomes);
    sending.current = false;
    setBusy(false);
    await client.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'past' });
  }

  function leave(): void {
    if (sending.current) return;
    close();
    if (finished) onDone?.();
  }

  return (
    <Dialog.Root open onOpenChange={leave}>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay">
          <Dialog.Content
            className="card dialog"
            onInteractOutside={(event) => event.preventDefault()}
            // The console's shortcuts would close the panel behind it too.
            onEscapeKeyDown={(event) => event.stopPropagation()}
            onCloseAutoFocus={() => opener.focus()}
          >
            <form
              onSubmit={(event) => {
                event.preventDefault();
                void send();
              }}
            >
              <Dialog.Title>{title}</Dialog.Title>
              <fieldset disabled={busy || begun} hidden={finished || fields.length === 0}>
                {fields.map((field) => (
                  <FieldInput
                    key={field.name}
                    field={field}
                    text={texts[field.name]!}
                    set={(text) => {
                      setTexts((earlier) => ({ ...earlier, [field.name]: text }));
                      setOutcomes(new Map());
                    }}
                  />
                ))}
              </fieldset>
              <Dialog.Description asChild>
                <div className="says" hidden={finished} aria-live="polite">
                  {problem ? <p className="banner">{withLabel(problem, fields)}</p> : says}
                  {off && <p className="banner">{off}</p>}
                </div>
              </Dialog.Description>
              <div
                className="result"
                ref={result}
                tabIndex={-1}
                role="status"
                onClick={({ target }) => (target as Element).closest('a') && leave()}
              >
                <Outcomes steps={steps} outcomes={outcomes} fields={fields} />
              </div>
              <footer>
                <button type="button" aria-disabled={busy} onClick={leave}>
                  {begun ? 'Close' : 'Cancel'}
                </button>
                {!finished && (
                  <button className={danger ? 'primary danger' : 'primary'} aria-disabled={!ready}>
                    {busy ? 'Working…' : begun ? 'Try again' : confirm}
                  </button>
                )}
              </footer>
            </form>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
