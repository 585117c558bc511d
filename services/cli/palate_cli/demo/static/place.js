import { capitalised, failure, h, loading, note, notice, photo, spoken } from "./dashboard/static/dom.js";
import { cards, facts, nameOf, reasons, region, stars, usual } from "./parts.js";
import { Refusal, apology, call, diner, forWhom, past, rate, record, town } from "./service.js";

const ANYONE = "logged-out visitor";
const GONE = "This restaurant is no longer listed.";
const WITHHELD = {
  dark: "it is too dark",
  blown_out: "it is too bright",
  blurred: "it is blurred",
  blank: "it looks blank",
  document: "it looks like a receipt or a screenshot",
  menu: "it looks like a menu",
  people: "it seems to be of people, and we keep guests out of our pictures",
  other: "it does not seem to be of the food, the drinks or the place",
  low_rated: "we only show photos from guests who liked the place",
  outshone: "this place has more striking ones",
  hidden: "our staff have hidden it",
};

function criteriaTable(item, page, own) {
  // Clicks and bookings make a list personal, but only ratings show what is usual for a diner.
  const level = own.ratings.length ? usual(page) : "the usual";
  const rows = Object.entries(item.criteria).map(([name, rating]) => {
    const side = item.exceeds.includes(name) ? "exceeds" : item.misses.includes(name) ? "misses" : "";
    const words = { exceeds: "Above", misses: "Below", "": "About" }[side];
    return h("tr", {},
      h("th", { scope: "row" }, capitalised(spoken(name))),
      h("td", { className: side }, rating.toFixed(1), h("small", {}, `${words} ${level} ${page.expectations[name].toFixed(1)}`)));
  });
  return rows.length > 0 && h("table", {}, h("tbody", {}, rows));
}

// Its outcome shows beside the control, and the rest of the page keeps what was typed.
// `send` gives the words for that outcome. The control is off meanwhile, so nothing is sent twice.
function action(control, send, { once = false } = {}) {
  const status = h("div", { role: "status" });
  async function run() {
    control.disabled = true;
    status.replaceChildren(loading("Saving…"));
    try {
      status.replaceChildren(notice(await send()));
      control.disabled = once;
    } catch (error) {
      status.replaceChildren(failure(apology(error)));
      control.disabled = false;
    }
    status.scrollIntoView({ block: "nearest" });
  }
  return { status, run };
}

// A rating replaces the whole of the last one, so the form starts from that.
function ratingForm({ criteria, scale }, itemId, last, afterwards) {
  const names = ["overall", ...(diner() ? criteria : [])];
  const scores = new Map([["overall", last?.overall], ...Object.entries(last?.criteria ?? {})]);
  const inputs = names.map((name) => h("input", {
    type: "number", min: scale.low, max: scale.high, step: "any", placeholder: `${scale.low} to ${scale.high}`,
    required: name === "overall", value: scores.get(name) ?? "",
  }));
  const save = h("button", { className: "primary" }, "Save rating");
  const { status, run } = action(save, async () => {
    const given = names.map((name, at) => [name, inputs[at].valueAsNumber]).filter(([, value]) => !Number.isNaN(value));
    const { overall, ...rest } = Object.fromEntries(given);
    await checkListed(itemId);
    await rate(itemId, overall, rest);
    afterwards();
    return "Thank you. Your lists now follow this rating.";
  });
  return h("form", { className: "stack", onsubmit: (event) => { event.preventDefault(); run(); } },
    h("h2", {}, last ? "Your rating" : "Been here?"),
    h("div", { className: "fields" }, names.map((name, at) => h("label", {}, capitalised(spoken(name)), inputs[at]))),
    save,
    status);
}

function uploadField(itemId, afterwards) {
  const input = h("input", { type: "file", accept: "image/*" });
  const { status, run } = action(input, async () => {
    const body = new FormData();
    Object.entries({ user_id: diner(), item_id: itemId, file: input.files[0] }).forEach(([name, value]) => body.set(name, value));
    // So that the same file can be chosen again after a failure.
    input.value = "";
    await checkListed(itemId);
    const { withheld } = await call("photo", "POST", body);
    afterwards();
    return withheld ? `Your photo is saved, but will not be shown: ${WITHHELD[withheld]}.` : "Your photo is in, and other guests may now see it. You are shown theirs.";
  });
  input.onchange = () => input.files.length && run();
  return [h("label", {}, "Add your photo", input), status];
}

// A place may have been hidden since its page was opened.
async function checkListed(itemId) {
  if (!(await look(itemId)).item) throw new Refusal(GONE);
}

function booking(itemId, answerId, afterwards) {
  const button = h("button", {}, "Book a table");
  const { status, run } = action(button, async () => {
    await checkListed(itemId);
    await record("book", [itemId], answerId);
    afterwards();
    return "Booked, as far as this demo goes.";
  }, { once: true });
  button.onclick = run;
  return [button, status];
}

// The place as it stands for this diner. `item` is undefined where it is hidden or unknown.
async function look(itemId) {
  const [page, own] = await Promise.all([call("page", "POST", { ...forWhom(), item_ids: [itemId], include_rated: true }), past()]);
  return { page, own, item: page.items[0] };
}

function summaryOf({ page, own, item }) {
  if (!item) return notice(GONE);
  return h("div", { className: "stack" },
    h("div", { className: "heading" }, h("h2", {}, "What to expect"), stars(item, page)),
    facts(item, own), !item.rated && reasons(item), criteriaTable(item, page, own));
}

function listed(found, answerId) {
  const { item, own } = found, itemId = item.item_id;
  const gallery = town.has_photos && region(async () => {
    const asked = new URLSearchParams({ item_id: itemId, user_id: diner() || ANYONE });
    const { photos } = await call(`photos?${asked}`).catch((error) => ({ photos: error.status === 404 ? [] : null }));
    if (!photos?.length) return note(photos ? "No photos to show yet." : "Photos are unavailable.");
    return h("div", { className: "grid gallery" }, photos.map((picture) => photo(picture, `A guest's photo of ${nameOf(item)}`)));
  });
  const summary = region(async () => summaryOf(await look(itemId)), summaryOf(found));
  const similar = region(async () => {
    const { user_id, history } = forWhom();
    const asked = { similar_to: itemId, user_id, exclude: history?.map((entry) => entry.item_id), limit: 3 };
    return cards(await call("page", "POST", asked), "There is nowhere else to suggest.");
  });
  const last = own.ratings.find((rating) => rating.item_id === itemId);

  return [
    h("h1", {}, nameOf(item)),
    gallery,
    h("div", { className: "columns" },
      h("section", { className: "card stack" }, summary, diner() && booking(itemId, answerId, summary.fill)),
      h("section", { className: "card stack" },
        ratingForm(town.schema, itemId, last, () => { summary.fill(); similar.fill(); }),
        diner() && gallery && uploadField(itemId, gallery.fill))),
    h("h2", {}, "Similar places"),
    similar,
  ];
}

export function place(query) {
  const whole = region(async () => {
    const found = query.get("id") && await look(query.get("id"));
    if (found?.item) return listed(found, query.get("from"));
    return [h("h1", {}, "No such restaurant"), note("It may have closed."), h("a", { href: "#/search" }, "Find another")];
  });
  // Its parts announce their own changes.
  return Object.assign(whole, { ariaLive: "off" });
}
