// The marks on photos that are pinned or reported. A photo may show in several places at once.
import { h } from "./dom.js";

export const marks = { pinned: null, reported: new Set() };

function paint(element) {
  const id = element.dataset.photoId;
  const words = [marks.pinned === id && "Your cover", marks.reported.has(id) && "Reported"].filter(Boolean);
  element.replaceChildren(...words.map((word) => h("span", {}, word)));
}

export function marksOf({ photo_id }) {
  const element = h("span", { className: "marks" });
  element.dataset.photoId = photo_id;
  paint(element);
  return element;
}

export function setMarks(changes) {
  Object.assign(marks, changes);
  document.querySelectorAll(".marks").forEach(paint);
}
