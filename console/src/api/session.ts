// The tokens of the user who has logged in, which last as long as the browser's tab.

interface Session {
  user: string;
  accessJWT: string;
  refreshJWT: string;
}

const KEY = "session";

export function session(): Session | null {
  return JSON.parse(sessionStorage.getItem(KEY) ?? "null") as Session | null;
}

async function getTokens(user: string, credentials: object): Promise<void> {
  const response = await fetch("login", {
    method: "POST",
    headers: { "X-Requested-With": "console" },
    body: JSON.stringify(credentials),
  });
  const reply = (await response.json()) as { data?: Session; errors?: { message: string }[] };
  if (!reply.data) throw new Error(reply.errors?.[0]?.message);
  sessionStorage.setItem(KEY, JSON.stringify({ ...reply.data, user }));
}

/** `user` is NAME or NAMESPACE/NAME. */
export function logIn(user: string, password: string): Promise<void> {
  const [, namespace = "0", userid = user] = /^(\d+)\/(.*)/.exec(user) ?? [];
  return getTokens(user, { userid, password, namespace: Number(namespace) });
}

/** Fails if only a password can give new tokens. */
export async function refresh(): Promise<void> {
  const old = session();
  if (!old) throw new Error("nobody has logged in");
  await getTokens(old.user, { refresh_token: old.refreshJWT });
}

/** Also forgets the user's queries, and all that is on the page. */
export function logOut(): void {
  sessionStorage.clear();
  location.replace(location.pathname);
}
