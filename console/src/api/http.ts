// Requests to the server that the page came from.
import { askForLogin } from "../ui/login";
import { refresh, session } from "./session";

export interface Options {
  signal?: AbortSignal;
  /** Makes the request a POST. */
  body?: string | URLSearchParams;
  headers?: Record<string, string>;
  /** The request is ended once its reply passes this. */
  mostBytes?: number;
}

export interface Reply {
  text: string;
  type: string;
  /** Whether `text` is only the beginning. */
  cut: boolean;
  /** The Hopgraph-Calls header. */
  calls: string;
}

/** The connection failed, so a write may have taken effect. */
export class ConnectionError extends Error {}

let renewal: Promise<void> | undefined;

async function send(path: string, options: Options): Promise<Response> {
  const { signal, body } = options;
  const token = session()?.accessJWT;
  const headers = new Headers({ ...options.headers, "X-Requested-With": "console" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const method = body === undefined ? "GET" : "POST";
  return fetch(path, { method, headers, body, signal, cache: "no-store" }).catch(() => {
    throw new ConnectionError("The server does not answer.");
  });
}

/** A refused request has had no effect, so it is sent again with new tokens. */
async function sendAsUser(path: string, options: Options): Promise<Response> {
  const response = await send(path, options);
  if (response.status !== 401) return response;
  renewal ??= refresh()
    .catch(askForLogin)
    .finally(() => (renewal = undefined));
  await renewal;
  return send(path, options);
}

async function read(response: Response, mostBytes: number): Promise<[string, boolean]> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (let room = mostBytes; reader;) {
    const { value } = await reader.read().catch(() => {
      throw new ConnectionError("The reply broke off. The server's log has the cause.");
    });
    if (!value) break;
    text += decoder.decode(value.subarray(0, room), { stream: true });
    room -= value.length;
    if (room < 0) {
      await reader.cancel();
      return [text, true];
    }
  }
  return [text, false];
}

/** Throws the server's message, whether it comes as plain text or in Dgraph's form. */
export async function request(path: string, options: Options = {}): Promise<Reply> {
  const response = await sendAsUser(path, options);
  const [text, cut] = await read(response, options.mostBytes ?? Infinity);
  if (text.startsWith('{"errors":')) {
    const { errors } = JSON.parse(text) as { errors: { message: string }[] };
    throw new Error(errors.map(({ message }) => message).join("\n"));
  }
  if (!response.ok) throw new Error(text.trim() || `HTTP ${response.status}`);
  const header = (name: string) => response.headers.get(name) ?? "";
  return { text, cut, type: header("Content-Type"), calls: header("Hopgraph-Calls") };
}

export async function requestJson<Value>(path: string, options: Options = {}): Promise<Value> {
  return JSON.parse((await request(path, options)).text) as Value;
}
