// The app: a table with a row for each photo and a column for each model. A row opens to show more.

import { ask, askJson, byId, doubtOf, linesOf, make, marked, pause } from "./common.js";

const table = document.querySelector("table");
const photos = [];
const shown = new Map(); // Whether each model has a column, by its name.
let models = [];
let working = false;

const columns = () => models.filter((model) => shown.get(model.name) && model.id);
const soft = (...children) => make("div", { className: "soft" }, ...children);

// All that decides a photo's caption from one model.
function requestFor(photo, model) {
  const width = { greedy: 1, beam: byId("width").value || 5 }[byId("search").value];
  const fields = { model: model.name, id: model.id, prefix: byId("prefix").value, facts: JSON.stringify(photo.facts) };
  return width ? { ...fields, beam_width: width } : fields;
}

const resultOf = (photo, model) => photo.results.get(JSON.stringify(requestFor(photo, model)));

async function captionWhatIsMissing() {
  const next = () => photos.flatMap((photo) => columns().map((model) => [photo, model])).find((pair) => !resultOf(...pair));
  if (working) return;
  working = true;
  for (let pair; (pair = next()); ) {
    const [photo, request, form] = [pair[0], requestFor(...pair), new FormData()];
    for (const [name, value] of Object.entries({ ...request, image: photo.file })) form.append(name, value);
    const result = await askJson("caption", form).catch((error) => ({ error: error.message }));
    photo.picture ??= result.picture;
    photo.results.set(JSON.stringify(request), { ...result, picture: undefined });
    drawRow(photo);
  }
  working = false;
}

function bleuOf(photo, result) {
  const [element, references] = [make("div", { className: "bleu", title: "NLTK's smoothed sentence BLEU" }), linesOf(photo.references.value)];
  if (references.length) {
    askJson("bleu", { caption: result.caption, references }).then((scores) =>
      element.append(...scores.map((score, order) => make("span", {}, `BLEU-${order + 1} `, make("b", {}, score.toFixed(0))))));
  }
  return element;
}

function summaryOf(photo, result) {
  if (!result) return soft("Captioning…");
  if (result.error) return make("div", { className: "fault" }, result.error);
  const caption = make("div", { className: "caption", dir: "auto" }, marked(result.caption, result.doubtful));
  return [caption, soft(doubtOf(result)), bleuOf(photo, result)];
}

function detailsOf(photo, result) {
  if (!result?.caption) return [];
  const panels = result.maps.map(([word, src]) => {
    const overlay = make("img", { src, alt: "" });
    overlay.style.backgroundImage = `url(${photo.picture})`;
    return soft(overlay, word);
  });
  return [
    make("h2", {}, "Other candidates"), ...result.others.map((text) => make("div", { dir: "auto" }, text)),
    make("h2", {}, "Where the model looked for each word"),
    panels.length ? make("div", { className: "maps" }, panels) : soft("This model has no heat maps. For those, train with the default recipe."),
  ];
}

// The inputs stay in place, so that redrawing never loses what is being typed.
function drawRow(photo) {
  const [summary, details] = photo.element.rows;
  const results = columns().map((model) => resultOf(photo, model));
  for (const row of [summary, details]) [...row.querySelectorAll(".result")].forEach((cell) => cell.remove());
  summary.cells[0].after(...results.map((result) => make("td", { className: "result" }, summaryOf(photo, result))));
  details.cells[0].after(...results.map((result) => make("td", { className: "result details" }, details.hidden ? [] : detailsOf(photo, result))));
  for (const picture of photo.element.querySelectorAll(".own")) if (photo.picture) picture.src = photo.picture;
  for (const name of new Set(columns().flatMap((model) => model.facts))) {
    if ([...details.querySelectorAll("input")].some((input) => input.name === name)) continue;
    const onchange = ({ target }) => ((photo.facts[name] = target.value), draw());
    details.cells[0].append(make("label", {}, make("h2", {}, name), make("input", { name, onchange, value: photo.facts[name] ?? "" })));
  }
}

function draw() {
  byId("beam").hidden = byId("search").value !== "beam";
  byId("empty").hidden = !(byId("download").disabled = !photos.length);
  byId("heads").replaceChildren(make("th", {}, "Photo"), ...columns().map((model) => make("th", {}, model.name, soft(model.about))));
  photos.forEach(drawRow);
  captionWhatIsMissing();
}

function addPhoto(file, { references = [], facts = {} }, open) {
  const photo = { file, facts: { ...facts }, results: new Map() };
  photo.references = make("textarea", { rows: 4, dir: "auto", value: references.join("\n"), onchange: () => drawRow(photo) });
  const details = make("tr", { hidden: !open }, make("td", { className: "details" }, make("img", { className: "own", alt: "" }),
    make("label", {}, make("h2", {}, "References, one on each line"), photo.references)), make("td", { className: "details" }));
  const toggle = () => ((details.hidden = !details.hidden), drawRow(photo));
  const remove = () => (photos.splice(photos.indexOf(photo), 1), photo.element.remove(), draw());
  photo.element = make("tbody", {}, make("tr", {},
    make("td", {}, make("button", { className: "photo", title: "Show or hide the details", onclick: toggle },
      make("img", { className: "thumbnail own", alt: "" }), soft(file.name))),
    make("td", {}, make("button", { onclick: remove, ariaLabel: `Remove ${file.name}` }, "×"))), details);
  photos.push(photo);
  table.append(photo.element);
}

function addFiles(files) {
  for (const file of files) addPhoto(file, {}, files.length === 1);
  draw();
}

const explained = (work) => (...given) => work(...given).catch((error) => (byId("fault").textContent = error.message));

const addExample = explained(async (name) => {
  const content = await (await ask(`example?${new URLSearchParams({ name })}`)).blob();
  addPhoto(new File([content], name), examples[name], true);
  draw();
});

// Notice a model that `dvc repro` has made or replaced.
async function refreshModels() {
  const wanted = [...shown].filter(([, isShown]) => isShown).map(([name]) => ["shown", name]);
  const now = await askJson(`models?${new URLSearchParams(wanted)}`);
  if (JSON.stringify(now) === JSON.stringify(models)) return;
  models = now;
  for (const model of models) if (!shown.has(model.name)) shown.set(model.name, model.shown);
  byId("fault").textContent = models.find((model) => model.error)?.error ?? "";
  byId("models").replaceChildren(...(models.length > 1 ? models : []).map(({ name }) => {
    const onchange = ({ target }) => (shown.set(name, target.checked), draw());
    return make("label", {}, make("input", { type: "checkbox", checked: shown.get(name), onchange }), ` ${name}\u2003`);
  }));
  draw();
}

byId("add").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => (addFiles([...target.files]), (target.value = ""));
byId("examples").onchange = ({ target }) => (addExample(target.value), (target.value = ""));
for (const id of ["search", "width", "prefix"]) byId(id).onchange = draw;
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => (event.preventDefault(), addFiles([...event.dataTransfer.files]));
byId("download").onclick = explained(async () => {
  const records = photos.flatMap((photo) => columns().map((model) => {
    const { caption, confidence, unfamiliar, doubtful } = resultOf(photo, model) ?? {};
    return { image: photo.file.name, caption, confidence, unfamiliar, doubtful, model: model.name };
  }));
  const content = await (await ask("table", { records })).blob();
  make("a", { href: URL.createObjectURL(content), download: "captions.csv" }).click();
});

const examples = await askJson("examples");
byId("examples").append(...Object.keys(examples).map((name) => new Option(name, name)));
byId("examples").hidden = !Object.keys(examples).length;
for (;;) {
  await explained(refreshModels)();
  await pause(1000);
}
