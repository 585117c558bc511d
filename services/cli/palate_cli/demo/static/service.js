// Calls to the site's own server, and who is asking.
import { request } from "./dashboard/static/dom.js";

// What the server says of the town; filled at the start.
export const town = {};

export const LOGGED_OUT = "";

// An error whose message was written for the diner.
export class Refusal extends Error {}

export const apology = (error) => (error instanceof Refusal ? error.message : "Something went wrong on this page.");

// A diner cannot act on a field's path or a service's fault.
function plainly(error) {
  if (!(error.status < 500)) return new Refusal("We cannot reach our kitchen just now.");
  const cause = error.message.replace(/^[\w.]+: /, "");
  return Object.assign(new Refusal(`That did not work: ${cause[0].toLowerCase()}${cause.slice(1)}`), { status: error.status });
}

export async function call(path, method, body) {
  const isJson = body && !(body instanceof FormData);
  const options = isJson ? { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) } : { body };
  const response = await request(`api/${path}`, { method, ...options }).catch((error) => {
    throw plainly(error);
  });
  return response.status === 204 ? null : response.json();
}

export const remembered = (key, otherwise) => JSON.parse(localStorage.getItem(key)) ?? otherwise;
export const remember = (key, value) => localStorage.setItem(key, JSON.stringify(value));

export const diner = () => document.getElementById("diner").value;

// A logged-out visitor's history stays in their browser.
export const forWhom = () => (diner() ? { user_id: diner() } : { history: remembered("history", []) });

// The diner's ratings and events, or a logged-out visitor's ratings.
export async function past() {
  if (!diner()) return { ratings: remembered("history", []), events: [] };
  return call(`past?${new URLSearchParams({ user_id: diner() })}`);
}

export async function rate(itemId, overall, criteria) {
  if (diner()) return call("rating", "PUT", { user_id: diner(), item_id: itemId, overall, criteria });
  const others = remembered("history", []).filter((entry) => entry.item_id !== itemId);
  remember("history", [...others, { item_id: itemId, overall }]);
}

// For an experiment's report. A logged-out visitor leaves none.
export async function record(type, itemIds, answerId) {
  if (diner()) await call("events", "POST", { user_id: diner(), item_ids: itemIds, type, answer_id: answerId });
}
