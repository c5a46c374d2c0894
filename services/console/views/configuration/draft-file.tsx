import { type ReactNode, useRef, useState } from 'react';
import { limits } from '#contracts/wire';

const maxMiB = limits.configurationBytes / 2 ** 20;

function download(text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/yaml' }));
  Object.assign(document.createElement('a'), { href, download: 'allot.yaml' }).click();
  URL.revokeObjectURL(href);
}

/** An admin's own file is where comments and layout last, so the text can come from one and go back to it. */
export function DraftFile({ text, onText }: { text: string; onText: (text: string) => void }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string>();
  async function open(file: File): Promise<void> {
    if (file.size > limits.configurationBytes)
      throw new Error(`${file.name} is over ${maxMiB} MiB, the limit of a configuration.`);
    const read = await file.text();
    if (read.includes('\0')) throw new Error(`${file.name} is not in UTF-8; save it as that.`);
    onText(read.replace(/\r\n?/g, '\n'));
  }
  return (
    <>
      <button onClick={() => picker.current!.click()}>Open a file</button>
      <input
        ref={picker}
        type="file"
        accept=".yaml,.yml,.json"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          setProblem(undefined);
          if (file) open(file).catch(({ message }: Error) => setProblem(message));
          target.value = '';
        }}
      />
      <button onClick={() => download(text)}>Download</button>
      {problem && (
        <p className="banner" role="alert">
          {problem}
        </p>
      )}
    </>
  );
}
