// The owner's key, the chosen restaurant, and calls about it.
import { failure, loading, request, show } from "./dom.js";

const STORED = "palate-owner-key";
const TROUBLE = {
  404: "That is no longer there. Reload the page to see what is.",
  429: "Too much is happening at once. Wait a moment.",
  503: "The service is busy or unavailable at the moment.",
};

export const session = {
  itemId: null,
  onRefused() {},
  get key() { return sessionStorage.getItem(STORED); },
  set key(key) { key ? sessionStorage.setItem(STORED, key) : sessionStorage.removeItem(STORED); },
};

function call(path, query, options = {}) {
  const headers = { Authorization: `Bearer ${session.key}`, ...options.headers };
  return request(`v1/dashboard/${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch((error) => {
    if (error.status === 401) session.onRefused();
    throw error;
  });
}

export const restaurants = async () => (await call("restaurants", {})).json();
export const fetched = (path, query) => call(path, { item_id: session.itemId, ...query });
export const got = async (path, query) => (await fetched(path, query)).json();
export const posted = async (path, body) => (await call(path, {}, { method: "POST", body })).json();

export function sent(method, path, fields) {
  const body = JSON.stringify({ item_id: session.itemId, ...fields });
  return call(path, {}, { method, body, headers: { "Content-Type": "application/json" } });
}

export const inPlainWords = (error, own = {}) =>
  own[error.status] ?? TROUBLE[error.status] ?? (error.status ? "Something went wrong on our side." : error.message);

// Each region's latest load. An earlier one that ends later is dropped.
const loads = new Map();

export function clear(...ids) {
  ids.forEach((id) => {
    loads.delete(id);
    show(id);
  });
}

// Shows progress in `id`, then the result or the failure. A failure that `refusals` words is final.
export async function load(id, waiting, fetching, render, refusals = {}) {
  const turn = Symbol();
  loads.set(id, turn);
  if (waiting) show(id, loading(waiting));
  try {
    const answer = await fetching();
    if (loads.get(id) === turn) render(answer);
  } catch (error) {
    const again = !refusals[error.status] && (() => load(id, waiting, fetching, render, refusals));
    if (loads.get(id) === turn) show(id, failure(inPlainWords(error, refusals), again));
  }
}
