import { byId, failure, h, notice, show } from "./dom.js";
import { expectations } from "./expectations.js";
import { forgetLinks } from "./links.js";
import { showCover, showPhotos } from "./photos.js";
import { clear, fetched, got, load, restaurants, session } from "./service.js";
import "./trial.js";
import { viewer } from "./viewer.js";

const REGIONS = ["message", "expectations", "cover", "subjects", "contrast", "groups", "audiences", "album", "album-more", "trial"];

function clearPage() {
  clear(...REGIONS);
  viewer.close();
  forgetLinks();
  byId("photo-sections").hidden = byId("trial-section").hidden = true;
}

function loadExpectations() {
  load("expectations", "Reading your ratings…", () => got("expectations"), (answer) =>
    show("expectations", answer.service_down
      ? failure("Ratings are unavailable at the moment.", loadExpectations)
      : expectations(answer.expectations)));
}

function openRestaurant() {
  clearPage();
  const [chosen] = byId("restaurant").selectedOptions;
  session.itemId = chosen.value;
  history.replaceState(null, "", `#${new URLSearchParams({ item: chosen.value })}`);
  byId("name").textContent = chosen.textContent;
  loadExpectations();
  load("cover", "Looking through your photos…", () => got("photos"), showPhotos);
}

// Branches of one name are told apart by their city, or else by their id.
function distinctNames(items) {
  const name = (item) => item.name ?? `Restaurant ${item.item_id}`;
  const located = (item) => [name(item), item.city].filter(Boolean).join(", ");
  const numbered = (item) => `${located(item)} (${item.item_id})`;
  const ways = [name, located].map((way) => [way, Map.groupBy(items, way)]);
  return items.map((item) => (ways.find(([way, alike]) => alike.get(way(item)).length === 1)?.[0] ?? numbered)(item));
}

function signIn(key, itemId) {
  if (!/^[\w-]+$/.test(key)) return signOut("That does not look like an owner key.");
  clearPage();
  session.key = key;
  load("message", "Signing in…", restaurants, ({ items }) => {
    byId("sign-in").hidden = true;
    byId("tools").hidden = false;
    byId("page").hidden = byId("export").hidden = byId("print").hidden = !items.length;
    byId("restaurant").hidden = items.length < 2;
    const names = distinctNames(items);
    show("restaurant", items.map(({ item_id }, at) => h("option", { value: item_id, selected: item_id === itemId }, names[at])));
    if (items.length) openRestaurant();
    if (!items.length) show("message", notice("We have no ratings or photos for your restaurant yet."));
    else if (itemId && itemId !== session.itemId) show("message", notice("That link is for a restaurant that your key does not open. Here is one that it does."));
  });
}

function signOut(reason) {
  clearPage();
  session.key = session.itemId = null;
  clear("name", "restaurant");
  byId("page").hidden = byId("tools").hidden = true;
  byId("sign-in").hidden = false;
  byId("key").value = "";
  byId("key").focus();
  show("message", reason && failure(reason));
}

function exportPage() {
  const fetching = async () => {
    const response = await fetched("export");
    return [await response.blob(), response.headers.has("Palate-Missing")];
  };
  load("message", "Preparing your file…", fetching, ([file, lacksRatings]) => {
    h("a", { href: URL.createObjectURL(file), download: `${byId("name").textContent}.csv` }).click();
    show("message", lacksRatings && failure("Ratings are unavailable at the moment, so your file has only the photos.", exportPage));
  }, { 404: "There is nothing to export yet." });
}

session.onRefused = () => signOut("That key was not accepted. Check it, or ask for a new one.");
viewer.onPinned = () => load("cover", null, () => got("photos"), showCover);
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn(byId("key").value.trim(), new URLSearchParams(location.hash.slice(1)).get("item"));
};
byId("sign-out").onclick = () => {
  history.replaceState(null, "", location.pathname);
  signOut();
};
byId("restaurant").onchange = openRestaurant;
byId("export").onclick = exportPage;
byId("print").onclick = () => print();
window.onbeforeprint = () => show("printed", new Date().toLocaleDateString("en-GB", { dateStyle: "long" }));

// A link may carry the key and the restaurant after #, which no server or log sees.
function start() {
  const given = new URLSearchParams(location.hash.slice(1));
  const key = given.get("key") ?? session.key;
  given.delete("key");
  history.replaceState(null, "", `${location.pathname}#${given}`);
  if (key) signIn(key, given.get("item"));
  else signOut();
}
window.onhashchange = start;
start();
