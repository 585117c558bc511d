// A photo's tile, and the large view that it opens.
import { byId, capitalised, credit, failure, h, notice, show } from "./dom.js";
import { image, imageFile } from "./links.js";
import { marks, marksOf, setMarks } from "./marks.js";
import { inPlainWords, sent } from "./service.js";

const SUBJECTS = { food: "food", drink: "a drink", inside: "your interior", outside: "the outside", menu: "a menu", people: "people" };
const FLAWS = { dark: "Too dark", blown_out: "Overexposed", blurred: "Blurred", blank: "Blank", document: "Receipt or screenshot" };
const PASSED_OVER = { menu: "Menu", people: "People" };
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

const dialog = byId("viewer");
export const viewer = { onPinned() {}, close: () => dialog.close() };

const described = ({ subject }) => `a guest's photo${SUBJECTS[subject] ? ` of ${SUBJECTS[subject]}` : ""}`;
const fault = ({ flaw, subject }) => FLAWS[flaw] ?? PASSED_OVER[subject];

// `pictures` are those that the arrows step through; an album also has `total` and `loadMore`.
export function tile(pictures, at, { width = 320, rank } = {}) {
  const picture = pictures[at], title = `${capitalised(described(picture))}${rank ? `, no. ${rank}` : ""}`;
  return h("figure", {},
    h("button", { className: "tile", ariaHasPopup: "dialog", onclick: () => open(pictures, at) }, image(picture, title, width)),
    rank && h("span", { className: "rank", ariaHidden: "true" }, String(rank)),
    fault(picture) && h("span", { className: "fault" }, fault(picture)),
    marksOf(picture),
    credit(picture));
}

export const tiles = (pictures, className, ranked = false) =>
  h("div", { className: `grid ${className}` }, pictures.map((_, at) => tile(pictures, at, { rank: ranked && at + 1 })));

function open(pictures, at) {
  const picture = pictures[at], { photo_id } = picture, status = h("div", { role: "status" });
  const total = pictures.total ?? pictures.length;
  async function step(by) {
    if (at + by === pictures.length && at + by < total) await pictures.loadMore();
    if (dialog.open && pictures[at + by]) open(pictures, at + by);
  }

  // A failure is told in `trouble`, which leaves the rest of `status` as it is.
  async function attempt(action, { done, failed, trouble = status }) {
    try {
      await action();
      status.replaceChildren(done ? notice(done) : "");
    } catch (error) {
      trouble.replaceChildren(failure(`${failed} ${inPlainWords(error)}`));
    }
  }
  const download = () => attempt(async () => {
    const href = URL.createObjectURL(await imageFile(photo_id));
    h("a", { href, download: `${byId("name").textContent} ${photo_id.slice(0, 6)}.jpg` }).click();
  }, { failed: "The photo was not downloaded." });
  const pin = () => attempt(async () => {
    await sent("PUT", "cover", { photo_id });
    viewer.onPinned();
  }, { done: "This is now your cover.", failed: "Your cover was not changed." });
  function askWhy() {
    if (status.querySelector("input")) return status.querySelector("input").focus();
    const reason = h("input", { maxLength: 1000 }), trouble = h("div");
    const report = (event) => {
      event.preventDefault();
      attempt(async () => {
        await sent("POST", "reports", { photo_id, reason: reason.value.trim() || null });
        setMarks({ reported: marks.reported.add(photo_id) });
        byId("viewer-report").focus();
      }, { done: "Thank you. Our staff will look at it; until then it stays.", failed: "Your report was not sent.", trouble });
    };
    status.replaceChildren(trouble, h("form", { className: "reporting", onsubmit: report },
      h("label", {}, "What is wrong with it?", reason), h("button", { className: "primary" }, "Send report")));
    reason.focus();
  }

  byId("viewer-title").textContent = `${capitalised(described(picture))}${total > 1 ? `, ${at + 1} of ${total}` : ""}`;
  show("viewer-photo", h("figure", {}, image(picture, capitalised(described(picture))), marksOf(picture), credit(picture)),
    fault(picture) && notice(`${fault(picture)}: we do not choose this one for diners.`));
  show("viewer-status", status);
  byId("viewer-download").hidden = !picture.url;
  const actions = { previous: () => step(-1), next: () => step(1), download, pin, report: askWhy, close: viewer.close };
  Object.entries(actions).forEach(([name, action]) => (byId(`viewer-${name}`).onclick = action));
  // Not `disabled`, which would drop the keyboard's place.
  byId("viewer-previous").ariaDisabled = String(at === 0);
  byId("viewer-next").ariaDisabled = String(at === total - 1);
  dialog.onkeydown = (event) => {
    if (STEPS[event.key] && event.target.tagName !== "INPUT") step(STEPS[event.key]);
  };
  if (!dialog.open) dialog.showModal();
  enterHistory();
}

// The open view has an entry of its own in the history, so that Back closes it and stays on the page.
let isLeaving = false;

function enterHistory() {
  if (!isLeaving && !history.state?.viewing) history.pushState({ viewing: true }, "");
}

window.addEventListener("popstate", () => {
  const wasReopened = isLeaving && dialog.open;
  isLeaving = false;
  if (wasReopened) enterHistory();
  else dialog.close();
});

dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.onclose = () => {
  if (dialog.open) return; // the event comes late, and another photo may be open by then
  show("viewer-photo");
  if (isLeaving || !history.state?.viewing) return;
  isLeaving = true;
  history.back();
};
