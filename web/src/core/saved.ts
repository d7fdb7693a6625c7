/** Stores whose values outlive the page. */
import { token } from "./api";
import { Store } from "./store";

const YEAR_SECONDS = 365 * 24 * 60 * 60;

/** Lasts through a reload, for as long as this run of swoscope. */
export function savedForRun<T>(name: string, initial: T): Store<T> {
  const kept = JSON.parse(sessionStorage.getItem(name) ?? "{}") as { token?: string; value: T };
  const store = new Store(kept.token === token ? kept.value : initial);
  store.subscribe(() =>
    sessionStorage.setItem(name, JSON.stringify({ token, value: store.value })),
  );
  return store;
}

/** Lasts through a restart. Each run has another port, which only a cookie is indifferent to. */
export function preference(name: string): Store<string> {
  const prefix = `swoscope-${name}=`;
  const kept = document.cookie.split("; ").find((cookie) => cookie.startsWith(prefix));
  const store = new Store(kept?.slice(prefix.length) ?? "");
  store.subscribe(() => {
    document.cookie = `${prefix}${store.value}; max-age=${YEAR_SECONDS}; path=/; samesite=strict`;
  });
  return store;
}
