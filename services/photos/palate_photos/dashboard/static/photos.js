import { byId, card, counted, h, note, notice, percent, show } from "./dom.js";
import { setMarks } from "./marks.js";
import { got, load, sent } from "./service.js";
import { tile, tiles, viewer } from "./viewer.js";

const TOO_FEW = "Too few people so far. To protect their privacy, we count them five at a time.";
const POOR_REVIEWS = "This page leaves out photos from poor reviews.";
const AUDIENCE_PHOTOS = 3;
const people = (size) => counted(size, "person", "people");

function cover({ cover, cover_is_pinned, gallery, photo_count }) {
  if (!photo_count) return notice(`There are no guest photos to show yet. ${POOR_REVIEWS}`);
  if (!cover) return notice("None of your guest photos is fit to be a cover yet. You can still choose one below.");
  const unpin = () => load("cover", "Saving…", () => sent("PUT", "cover", { photo_id: null }), viewer.onPinned);
  const why = cover_is_pinned
    ? "Diners who are shown a cover see this one."
    : `Of your ${counted(photo_count, "guest photo")}, this one looks best and suits your town. Open any other to choose it instead.`;
  return h("div", { className: "columns" },
    card(cover_is_pinned ? "Your choice" : "Our pick", note(why), tile([cover], 0, { width: 640 }),
      cover_is_pinned && h("button", { onclick: unpin }, "Let Palate choose")),
    gallery.length > 1 && card("A gallery with something for everyone", note("Together, these suit the most people."), tiles(gallery, "two")));
}

function subjects({ subjects, peers_are, findings, why_no_findings }) {
  if (!subjects.length) return null;
  const cells = (own) => [own.photos, percent(own.share), peers_are && percent(own.peer_share)];
  const row = (own) => h("tr", {}, h("th", { scope: "row" }, own.label), cells(own).map((cell) => cell !== null && h("td", {}, cell)));
  return card("What your photos show",
    [...findings, why_no_findings].filter(Boolean).map((text) => h("p", {}, text)),
    h("table", { className: "shares" },
      h("thead", {}, h("tr", {}, ["Subject", "Photos", "You", peers_are && "Others"].map((title) => title && h("th", { scope: "col" }, title)))),
      h("tbody", {}, subjects.map(row))),
    note(`Spoilt photos are not counted.${peers_are ? ` You are compared with ${peers_are}.` : ""}`));
}

function contrast(sides) {
  const side = (title, pictures) => pictures.length > 0 && [h("h4", {}, title), tiles(pictures, "three")];
  return card("Pleased and displeased guests", ...(sides
    ? [h("p", {}, sides.text), side("Speaks most to guests who liked you", sides.likers), side("Speaks most to guests who did not", sides.dislikers)]
    : [note("Once five guests who liked you and five who did not have shared photos, you will see where they differ.")]));
}

function groups(views) {
  const panel = h("div", { id: "ranking" });
  const buttons = views.map((view) => h("button", { onclick: () => choose(view) }, view.label));
  function choose(view) {
    buttons.forEach((button, at) => (button.ariaPressed = String(views[at] === view)));
    panel.replaceChildren(...(view.size
      ? [note(`By the taste of ${people(view.size)}, best first. To protect their privacy, we count people five at a time.`), tiles(view.photos, "six", true)]
      : [notice(TOO_FEW)]));
  }
  choose(views[0]);
  return card("Your best photos, ranked for", h("div", { className: "choices" }, buttons), panel);
}

function audiences({ audiences, missing }) {
  if (!audiences.length) return notice("There are not yet enough people in town to tell audiences apart.");
  const best = ({ photos }) => (photos.length ? tiles(photos.slice(0, AUDIENCE_PHOTOS), "three") : note("You have no photo for them yet."));
  return [
    note("People in town, grouped by the photos that they take. These photos of yours suit each group best."),
    ...missing.map((text) => h("p", { className: "notice missing" }, text)),
    h("div", { className: "columns" }, audiences.map((view) => card(`${view.label} · ${people(view.size)}`, best(view)))),
  ];
}

function loadAlbum() {
  const pictures = [], grid = h("div", { className: "grid six" });
  show("album", grid);
  const more = () => load("album-more", "Loading…", () => got("album", { offset: pictures.length }), ({ photos, total }) => {
    const first = pictures.length;
    Object.assign(pictures, { total, loadMore: more }).push(...photos);
    grid.append(...photos.map((_, at) => tile(pictures, first + at)));
    if (first) grid.children[first]?.querySelector("button").focus();
    show("album-more", note(`${pictures.length} of ${counted(total, "photo")}. ${POOR_REVIEWS}`),
      pictures.length < total && h("button", { onclick: more }, "Show more"));
  });
  more();
}

export function showCover({ overview, reported }) {
  setMarks({ pinned: overview?.cover_is_pinned ? overview.cover.photo_id : null, reported: new Set(reported) });
  show("cover", cover(overview ?? {}));
}

export function showPhotos(answer) {
  const { overview, takes_trials } = answer;
  showCover(answer);
  byId("trial-section").hidden = !takes_trials;
  byId("photo-sections").hidden = !overview;
  if (!overview) return;
  byId("notice-section").hidden = byId("album-section").hidden = !overview.photo_count;
  show("subjects", subjects(overview));
  show("contrast", contrast(overview.contrast));
  show("groups", overview.groups.some((view) => view.photos.length) && groups(overview.groups));
  show("audiences", audiences(overview));
  if (overview.photo_count) loadAlbum();
}
