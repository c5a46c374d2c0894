import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { Annotation, type Text } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';
import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef } from 'react';
import type { Finding } from '#contracts/wire';

/** Tab is not bound, so it leaves the editor. */
const setup = [
  basicSetup,
  yaml(),
  lintGutter(),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ 'aria-label': 'Configuration as YAML', tabindex: '0' }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: 'var(--link)' },
      { tag: tags.string, color: 'var(--good)' },
      { tag: tags.labelName, color: 'var(--warn)' },
      { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
    ]),
  ),
];

const fromOutside = Annotation.define<true>();

/** A line without its indentation. */
function rangeOf(doc: Text, line: number): { from: number; to: number } {
  const { from, to, text } = doc.line(Math.min(line, doc.lines));
  return { from: from + Math.max(0, text.search(/\S/)), to };
}

export interface EditorHandle {
  goTo: (line: number) => void;
}

interface Props {
  text: string;
  onChange: (text: string) => void;
  /** Undefined while the text awaits its check: the earlier marks then move with their lines. */
  findings: Finding[] | undefined;
  ref: Ref<EditorHandle>;
}

export function Editor({ text, onChange, findings, ref }: Props): ReactNode {
  const [host, view, tell] = [useRef<HTMLDivElement>(null), useRef<EditorView>(null), useRef(onChange)];
  useEffect(() => void (tell.current = onChange));
  useEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((one) => one.annotation(fromOutside)))
        tell.current(state.doc.toString());
    });
    const made = (view.current = new EditorView({
      doc: text,
      extensions: [setup, listener],
      parent: host.current!,
    }));
    return (): void => made.destroy();
  }, []);
  useEffect(() => {
    const { doc } = view.current!.state;
    if (doc.toString() === text) return;
    view.current!.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      annotations: fromOutside.of(true),
    });
  }, [text]);
  useEffect(() => {
    if (!findings) return;
    const { state } = view.current!;
    const marks = findings.flatMap(({ line, severity, message }): Diagnostic[] =>
      line === undefined ? [] : [{ ...rangeOf(state.doc, line), severity, message }],
    );
    view.current!.dispatch(setDiagnostics(state, marks));
  }, [findings]);
  useImperativeHandle(ref, () => ({
    goTo(line): void {
      const anchor = rangeOf(view.current!.state.doc, line).from;
      view.current!.dispatch({ selection: { anchor }, scrollIntoView: true });
      view.current!.focus();
    },
  }));
  return <div className="editor" ref={host} />;
}
