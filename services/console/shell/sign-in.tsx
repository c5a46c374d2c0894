import { type ReactNode, useActionState } from 'react';
import { userOf } from '../data/api';
import { signIn, whySignedOut } from '../data/session';
import { Brand } from './sidebar';

/** Gives what is wrong with the token, if anything. */
async function tryToken(_before: string | undefined, form: FormData): Promise<string | undefined> {
  const token = (form.get('token') as string).trim();
  try {
    await userOf(token);
    signIn(token);
  } catch (error) {
    return (error as Error).message;
  }
}

export function SignIn(): ReactNode {
  const [problem, submit, pending] = useActionState(tryToken, whySignedOut());
  return (
    <main className="sign-in">
      <form className="card" action={submit}>
        <Brand />
        <h1>Sign in</h1>
        <p className="muted">
          Open the link that <code>allot up</code> prints, or paste a token from <code>allot user add</code>.
        </p>
        <label>
          Token
          <input name="token" type="password" required autoFocus autoComplete="current-password" />
        </label>
        {problem && (
          <p className="banner" role="alert">
            {problem}
          </p>
        )}
        <button className="primary" disabled={pending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
