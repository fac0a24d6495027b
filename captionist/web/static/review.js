// The review page: one photo at a time, driven by the keyboard.

import { byId, count, doubtOf, linesOf, make, marked, pause } from "./common.js";
import { replacing } from "./review-replace.js";
import { about, captionsOf, photos, refresh, save, state } from "./review-state.js";

const AHEAD = 4; // Photos that are loaded before their turn.
const PAGE = 24; // Photos in the list below.
const FILTERS = {
  waiting: (photo) => !photo.decision,
  unfamiliar: (photo) => photo.suggestion?.unfamiliar,
  reviewed: (photo) => photo.decision?.length,
  out: (photo) => photo.decision?.length === 0,
  all: () => true,
};
const ORDERS = { doubt: sureness, random: (photo) => photo.lot, name: () => 0 };

const editor = byId("editor");
const visited = []; // For going back.
const done = []; // For undoing: the changes of each action.
const passed = new Set(); // Photos that have had their turn since the list was last chosen.
const pictures = new Map();
let current = null;
let picked = null; // An alternative that stands in for the current photo's caption.
let seen = null; // The current photo's decision when the edit began.
let listed = PAGE;

// Lower comes first: unfamiliar photos, then the least sure, then those that the model has not reached yet.
function sureness({ suggestion, own }) {
  if (!suggestion || suggestion.error) return suggestion ? 3 : 2;
  return own.length ? suggestion.likelihood : suggestion.confidence - (suggestion.unfamiliar ? 1 : 0);
}

function matching() {
  const [wanted, rank] = [FILTERS[byId("filter").value], ORDERS[byId("order").value]];
  const query = byId("search").value.trim().toLowerCase();
  const hasQuery = (photo) => [photo.label, ...captionsOf(photo)].join("\n").toLowerCase().includes(query);
  return photos.filter((photo) => wanted(photo) && (!query || hasQuery(photo))).sort((a, b) => rank(a) - rank(b));
}

const upcoming = () => matching().filter((photo) => photo !== current && !passed.has(photo));
const address = (photo) => `photo?${new URLSearchParams({ name: photo.name })}`;
const captionsShown = () => (picked ? [picked] : captionsOf(current));

function choices() {
  const { caption, alternatives = [] } = current.suggestion ?? {};
  return [...new Set([caption, ...alternatives])].filter(Boolean);
}

function pictureOf(photo) {
  const picture = pictures.get(photo) ?? make("img", { src: address(photo), alt: photo.label });
  pictures.delete(photo);
  pictures.set(photo, picture);
  if (pictures.size > 4 * AHEAD) pictures.delete(pictures.keys().next().value);
  return picture;
}

function noteOn({ decision, own, suggestion }) {
  if (!editor.hidden) return ["Enter saves, and Escape cancels. Shift+Enter starts a further caption."];
  if (picked) return ["Press Enter to accept this one, or E to edit it."];
  if (decision) return [decision.length ? "Reviewed." : "Left out of training."];
  if (suggestion?.error) return [suggestion.error];
  if (own.length) return [`The data set's caption.${suggestion ? ` The model gives its words ${Math.round(100 * suggestion.likelihood)}% on average.` : ""}`];
  return suggestion ? doubtOf(suggestion) : ["There is no suggestion yet. Wait for it, or press E and type a caption."];
}

function drawCard() {
  const text = captionsShown().join("\n");
  byId("frame").replaceChildren(pictureOf(current));
  byId("label").textContent = [current.label, ...Object.entries(current.facts).map((fact) => fact.join(": "))].join(" · ");
  const doubtful = !current.decision && text === current.suggestion?.caption ? current.suggestion.doubtful : [];
  byId("shown").replaceChildren(...marked(text, doubtful));
  byId("shown").hidden = !editor.hidden;
  byId("note").replaceChildren(...noteOn(current));
  byId("choices").replaceChildren(choices().length ? make("h2", {}, "The model's suggestions") : "", ...choices().map((choice, place) =>
    make("button", { dir: "auto", onclick: () => pick(place) }, make("kbd", {}, `${place + 1}`), choice)));
}

const entries = new Map();
function entryOf(photo) {
  if (!entries.has(photo)) {
    const thumbnail = make("img", { className: "thumbnail", loading: "lazy", alt: "", src: `${address(photo)}&small` });
    entries.set(photo, make("button", { onclick: () => goTo(photo) }, thumbnail, make("span")));
  }
  const entry = entries.get(photo);
  const verdict = photo.decision ? (photo.decision.length ? " · reviewed" : " · left out") : photo.suggestion?.unfamiliar ? " · unfamiliar" : "";
  entry.lastChild.replaceChildren(
    make("span", { className: "caption", dir: "auto" }, captionsOf(photo)[0] ?? "…"),
    make("span", { className: "soft" }, photo.label + verdict));
  entry.ariaCurrent = photo === current ? "true" : null;
  return entry;
}

function draw() {
  const [found, reviewed] = [matching(), photos.filter((photo) => photo.decision).length];
  const next = "To train on your decisions, stop this page's command with Ctrl-C, and run: dvc repro";
  byId("card").hidden = !current;
  byId("empty").hidden = Boolean(current);
  if (current) drawCard();
  byId("empty").textContent = reviewed === photos.length && byId("filter").value === "waiting" ? `Every photo is reviewed. ${next}`
    : found.length ? "That was the last photo in this list. Press Enter to go through it again." : "No photo matches.";
  Object.assign(byId("progress"), { max: photos.length, value: reviewed });
  byId("count").textContent = `${count(reviewed)} of ${count(photos.length)} reviewed`;
  const captioning = state.suggested < photos.length ? `Captioning: ${count(state.suggested)} of ${count(photos.length)}. ` : "";
  byId("status").textContent = state.status || `${captioning}Suggestions are from ${about.model}. Decisions go to ${about.file}. ${reviewed ? next : ""}`;
  byId("back").disabled = !visited.length;
  byId("undo").disabled = !done.length;
  upcoming().slice(0, AHEAD).forEach(pictureOf);
  byId("list").replaceChildren(...found.slice(0, listed).map(entryOf));
  byId("more").hidden = found.length <= listed;
}

function show(photo) {
  [current, picked, editor.hidden] = [photo ?? null, null, true];
  if (document.activeElement === editor) editor.blur();
  draw();
}

function goTo(photo) {
  if (current) visited.push(current);
  show(photo);
  scrollTo(0, 0);
}

function advance() {
  passed.add(current);
  goTo(upcoming()[0]);
}

function restart() {
  passed.clear();
  listed = PAGE;
  show(matching()[0]);
}

function tell(text, className, fault = "") {
  Object.assign(byId("saved"), { textContent: text, className });
  byId("fault").textContent = fault;
}

// If the changes cannot be saved, the page goes back to the photo, with what was typed still in the editor.
async function commit(changes, undoable = true) {
  const typed = changes.length === 1 && changes[0].after?.join("\n");
  if (undoable) done.push(changes);
  tell("Saving…", "soft", byId("fault").textContent);
  try {
    await save(changes);
    if (!state.unsaved) tell("Saved", "good");
  } catch (error) {
    if (done.includes(changes)) done.splice(done.indexOf(changes), 1);
    await refresh().catch(() => {});
    show(changes[0].photo);
    if (typed && undoable) edit(typed);
    const saved = changes.length === 1 && current.decision?.length ? ` Saved: ${current.decision.join(" / ")}` : "";
    tell("Not saved", "fault", error.message + saved);
  }
  draw();
}

function decide(after) {
  commit([{ photo: current, before: editor.hidden ? current.decision : seen, after }]);
  advance();
}

function accept() {
  if (!current) return restart();
  const captions = editor.hidden ? captionsShown() : linesOf(editor.value);
  if (captions.length) decide(captions);
  else if (editor.hidden) edit();
}

function edit(text) {
  if (!current || !editor.hidden) return;
  seen = current.decision;
  Object.assign(editor, { hidden: false, value: text ?? captionsShown().join("\n") });
  draw();
  editor.focus();
}

function pick(place) {
  if (!current || !choices()[place]) return;
  editor.value = picked = choices()[place];
  draw();
}

function undo() {
  const changes = done.pop();
  if (!changes) return;
  commit(changes.map(({ photo, before, after }) => ({ photo, before: after, after: before })), false);
  for (const { photo } of changes) passed.delete(photo);
  if (visited.at(-1) === changes[0].photo) visited.pop();
  show(changes[0].photo);
}

const actions = {
  accept,
  undo,
  edit: () => edit(),
  skip: () => current && advance(),
  leave: () => current && decide([]),
  back: () => visited.length && (passed.delete(current), show(visited.pop())),
  replace: replacing((changes) => (commit(changes), draw())),
  more: () => ((listed += 4 * PAGE), draw()),
};
const KEYS = {
  enter: accept, a: accept, e: actions.edit, s: actions.skip, arrowright: actions.skip, x: actions.leave, b: actions.back,
  arrowleft: actions.back, u: undo, r: actions.replace, "/": () => byId("search").focus(),
  ...Object.fromEntries([1, 2, 3, 4].map((number) => [number, () => pick(number - 1)])),
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.isComposing || event.target.closest("dialog")) return null;
  if (event.target === editor) return key === "escape" ? () => show(current) : key === "enter" && !event.shiftKey && accept;
  if (event.target.matches("input")) return ["enter", "escape"].includes(key) && (() => event.target.blur());
  if (event.target.matches("select") || (event.target.matches("button") && key === "enter")) return null;
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && undo;
  return KEYS[key];
}

document.onkeydown = (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || action === actions.skip || action === actions.back) action(); // A held key decides only once.
};
// A button that was clicked does not keep the focus, so that Enter still accepts.
document.onmousedown = (event) => event.target.closest("button") && !event.target.closest("dialog") && event.preventDefault();
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("shown").onclick = actions.edit;
byId("search").oninput = restart;
byId("filter").onchange = byId("order").onchange = (event) => (event.target.blur(), restart());
byId("download").onchange = ({ target }) => {
  make("a", { href: `download?format=${target.value}`, download: "" }).click();
  target.value = "";
  target.blur();
};
onbeforeunload = (event) => void (state.unsaved && event.preventDefault());

byId("title").textContent = `Review ${about.title}`;
for (let first = true, failed = false; ; first = false) {
  try {
    const changed = await refresh();
    if (failed && byId("saved").className !== "fault") byId("fault").textContent = "";
    failed = false;
    if (first) restart();
    else if (changed) draw();
  } catch (error) {
    failed = true;
    byId("fault").textContent = error.message;
  }
  await pause(state.suggested < 3 ? 200 : 1000);
}
