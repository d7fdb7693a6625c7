/** Calls to the server. Paths are relative to /api/. */

export type Params = Record<string, string | string[] | number | boolean | null | undefined>;

export interface Failure {
  code: string;
  message: string;
  hint?: string | null;
}

export interface Note {
  level: "info" | "warning";
  code: string;
  text: string;
}

export class ApiError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof ApiError) return error.failure;
  const hint = "start it again, and open the address that it prints";
  return { code: "offline", message: "swoscope does not answer", hint };
}

/** Leaves out null, undefined, false and "". */
export function encode(params: Params): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(params))
    for (const one of [value].flat())
      if (one != null && one !== false && one !== "")
        search.append(name, one === true ? "yes" : String(one));
  return search.toString();
}

const token = new URLSearchParams(location.search).get("token");

export const apiUrl = (path: string, params: Params = {}): string =>
  `/api/${path}?${encode({ ...params, token })}`;

async function checked(request: Promise<Response>): Promise<Response> {
  const response = await request;
  if (!response.ok) throw new ApiError(((await response.json()) as { error: Failure }).error);
  return response;
}

export const getRaw = (path: string, params?: Params, signal?: AbortSignal): Promise<Response> =>
  checked(fetch(apiUrl(path, params), { signal }));

export async function get<T>(path: string, params?: Params, signal?: AbortSignal): Promise<T> {
  return (await getRaw(path, params, signal)).json() as Promise<T>;
}

export async function post<T>(path: string, body: object = {}): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  const request = fetch(apiUrl(path), { method: "POST", headers, body: JSON.stringify(body) });
  return (await checked(request)).json() as Promise<T>;
}
