import { byId, capitalised, failure, h, loading, note, notice, photo, request, show } from "./dashboard/static/dom.js";

const town = await (await request("api/town")).json();
const diner = () => byId("diner").value;
const nameOf = (item) => item.name ?? `Restaurant ${item.item_id}`;

async function refresh(message) {
  const asked = diner();
  try {
    const page = await (await request(`api/page?${new URLSearchParams({ user_id: asked })}`)).json();
    if (asked !== diner()) return;
    const remarks = [
      message,
      page.basis === "fallback" && "We do not know you yet, so these are good bets for anyone.",
      !page.photos_available && "Photos are unavailable.",
      !page.items.length && "You have been everywhere.",
    ].filter(Boolean);
    show("status", remarks.length > 0 && notice(remarks.join(" ")));
    show("list", page.items.map((item) => card(item, page)));
  } catch (error) {
    show("status", failure(error.message, () => refresh()));
  }
}

async function send(url, options, done) {
  show("status", loading("Saving…"));
  await request(url, options).then(() => refresh(done), (error) => show("status", failure(error.message)));
}

function ratingForm(item) {
  const { criteria, scale } = town.schema;
  const names = ["overall", ...criteria];
  const inputs = names.map(() =>
    h("input", { type: "number", min: scale.low, max: scale.high, step: "any", value: scale.high, required: true }));
  function onsubmit(event) {
    event.preventDefault();
    const [overall, ...rest] = inputs.map((input) => input.valueAsNumber);
    const given = Object.fromEntries(criteria.map((name, at) => [name, rest[at]]));
    const body = JSON.stringify({ user_id: diner(), item_id: item.item_id, overall, criteria: given });
    send("api/rating", { method: "PUT", headers: { "Content-Type": "application/json" }, body },
      `You rated ${nameOf(item)}. Your list has changed.`);
  }
  return h("form", { onsubmit },
    names.map((name, at) => h("label", {}, capitalised(name), inputs[at])),
    h("button", { className: "primary" }, "Save rating"));
}

function uploadField(item) {
  function onchange({ target }) {
    const body = new FormData();
    Object.entries({ user_id: diner(), item_id: item.item_id, file: target.files[0] })
      .forEach(([name, value]) => body.set(name, value));
    send("api/photo", { method: "POST", body }, "Your photo is in. The pictures now follow your taste.");
  }
  return h("label", {}, "Add your photo", h("input", { type: "file", accept: "image/*", onchange }));
}

function card(item, page) {
  const criteria = Object.entries(item.criteria).map(([name, rating]) => {
    const above = item.exceeds.includes(name);
    return h("tr", {},
      h("th", { scope: "row" }, capitalised(name)),
      h("td", { className: above ? "exceeds" : "misses" }, `${rating.toFixed(1)} ${above ? "▲" : "▼"}`));
  });
  return h("article", { className: "card" },
    item.photo && photo(item.photo, `A guest's photo of ${nameOf(item)}`),
    h("h2", {}, nameOf(item)),
    criteria.length > 0 && note("What you would give it: ▲ above or ▼ below what you expect."),
    h("table", {}, h("tbody", {}, criteria)),
    h("details", {}, h("summary", {}, "Been here?"), ratingForm(item), page.photos_available && uploadField(item)));
}

byId("about").textContent = town.generated ? "The diners, restaurants, ratings and photos here are all generated." : "";
show("diner",
  town.user_ids.map((id) => h("option", { value: id }, id)),
  h("option", { value: `newcomer-${Date.now()}` }, "Someone new"));
byId("diner").onchange = () => refresh();
if (town.schema) refresh();
else show("status", notice("Recommendations need ratings or events. Start the demo with such a file as well."));
