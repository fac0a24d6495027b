// What the app and the review page share. Users' text enters a page only as text nodes, through `make`.

export const byId = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
export const literally = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// A caption with its doubtful words marked.
export function marked(text, doubtful) {
  if (!doubtful.length) return [text];
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";
  const words = new RegExp(`(?<!${letter})(${doubtful.map(literally).join("|")})(?!${letter})`, "u");
  return text.split(words).map((part, place) => (place % 2 ? make("mark", {}, part) : part));
}

export function doubtOf(result) {
  const title = "This photo is unlike those that the model was trained on.";
  return [
    `Confidence ${Math.round(100 * result.confidence)}% `,
    result.unfamiliar ? make("span", { className: "badge", title }, "unfamiliar") : "",
  ];
}

// The server's reply, or an error whose message is a sentence for the user. `body` is a form, or is sent as JSON.
export async function ask(path, body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const options = body === undefined ? {} : { method: "POST", ...(body instanceof FormData ? { body } : json) };
  const reply = await fetch(path, options).catch(() => {
    throw new Error("Captionist is not answering. Start it again with the same command.");
  });
  if (reply.ok) return reply;
  const fallback = reply.status === 413 ? "This is over the limit of 25 MB." : "Captionist failed. Its terminal says why.";
  throw new Error((await reply.json().catch(() => ({}))).error ?? fallback);
}

export const askJson = async (path, body) => (await ask(path, body)).json();
