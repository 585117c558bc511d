import { capitalised, failure, h, loading, note, notice, photo, spoken } from "./dashboard/static/dom.js";
import { cards, facts, nameOf, reasons, region, stars, usual } from "./parts.js";
import { call, diner, forWhom, rate, record, town } from "./service.js";

const ANYONE = "logged-out visitor";

function criteriaTable(item, page) {
  const rows = Object.entries(item.criteria).map(([name, rating]) => {
    const side = item.exceeds.includes(name) ? "exceeds" : item.misses.includes(name) ? "misses" : "";
    const words = { exceeds: "Above", misses: "Below", "": "About" }[side];
    return h("tr", {},
      h("th", { scope: "row" }, capitalised(spoken(name))),
      h("td", { className: side }, rating.toFixed(1), h("small", {}, `${words} ${usual(page)} ${page.expectations[name].toFixed(1)}`)));
  });
  return rows.length > 0 && h("table", {}, h("tbody", {}, rows));
}

// Its outcome shows beside the control, and the rest of the page keeps what was typed.
function action(send, done) {
  const status = h("div", { role: "status" });
  async function run() {
    status.replaceChildren(loading("Saving…"));
    status.replaceChildren(await send().then(() => notice(done), (error) => failure(error.message)));
    status.scrollIntoView({ block: "nearest" });
  }
  return { status, run };
}

function ratingForm({ criteria, scale }, itemId, afterwards) {
  const names = ["overall", ...(diner() ? criteria : [])];
  const inputs = names.map((name) =>
    h("input", { type: "number", min: scale.low, max: scale.high, step: "any", placeholder: `${scale.low} to ${scale.high}`, required: name === "overall" }));
  const { status, run } = action(async () => {
    const given = names.map((name, at) => [name, inputs[at].valueAsNumber]).filter(([, value]) => !Number.isNaN(value));
    const { overall, ...rest } = Object.fromEntries(given);
    await rate(itemId, overall, rest);
    afterwards();
  }, "Thank you. Your lists now follow this rating.");
  return h("form", { className: "stack", onsubmit: (event) => { event.preventDefault(); run(); } },
    h("div", { className: "fields" }, names.map((name, at) => h("label", {}, capitalised(spoken(name)), inputs[at]))),
    h("button", { className: "primary" }, "Save rating"),
    status);
}

function uploadField(itemId, afterwards) {
  const input = h("input", { type: "file", accept: "image/*" });
  const { status, run } = action(async () => {
    const body = new FormData();
    Object.entries({ user_id: diner(), item_id: itemId, file: input.files[0] }).forEach(([name, value]) => body.set(name, value));
    await call("photo", "POST", body);
    afterwards();
  }, "Your photo is in. The pictures now follow your taste.");
  input.onchange = () => input.files.length && run();
  return [h("label", {}, "Add your photo", input), status];
}

function booking(itemId, answerId) {
  const { status, run } = action(() => record("book", [itemId], answerId), "Booked, as far as this demo goes.");
  return [h("button", { onclick: run }, "Book a table"), status];
}

export function place(query) {
  const itemId = query.get("id"), known = town.items.find((item) => item.item_id === itemId);
  if (!known) return [h("h1", {}, "No such restaurant"), note("It may have closed.")];

  const gallery = town.has_photos && region(async () => {
    const asked = new URLSearchParams({ item_id: itemId, user_id: diner() || ANYONE });
    const { photos } = await call(`photos?${asked}`).catch((error) => ({ photos: error.status === 404 ? [] : null }));
    if (!photos?.length) return note(photos ? "No photos yet." : "Photos are unavailable.");
    return h("div", { className: "grid gallery" }, photos.map((picture) => photo(picture, `A guest's photo of ${nameOf(known)}`)));
  });
  const summary = region(async () => {
    const page = await call("page", "POST", { ...forWhom(), item_ids: [itemId], include_rated: true });
    const [item] = page.items;
    return h("div", { className: "stack" },
      h("div", { className: "heading" }, h("h2", {}, "What to expect"), stars(item, page)),
      facts(item), !item.rated && reasons(item), criteriaTable(item, page));
  });
  const similar = region(async () => {
    const { user_id, history } = forWhom();
    const asked = { similar_to: itemId, user_id, exclude: history?.map((entry) => entry.item_id), limit: 3 };
    return cards(await call("page", "POST", asked), "There is nowhere else to suggest.");
  });

  return [
    h("h1", {}, nameOf(known)),
    gallery,
    h("div", { className: "columns" },
      h("section", { className: "card stack" }, summary, diner() && booking(itemId, query.get("from"))),
      h("section", { className: "card stack" },
        h("h2", {}, "Been here?"),
        ratingForm(town.schema, itemId, () => { summary.fill(); similar.fill(); }),
        diner() && gallery && uploadField(itemId, gallery.fill))),
    h("h2", {}, "Similar places"),
    similar,
  ];
}
