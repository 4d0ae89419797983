// Making elements and loading data. Whatever came from a user or a model goes in as a text node, never as HTML.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);
const quiet = (text) => span("quiet", text);
const link = (text, onclick) => element("button", { type: "button", className: "link", onclick }, text);

// An element with nothing to say is hidden.
function fill(id, ...children) {
  byId(id).replaceChildren(...children.filter(Boolean));
  byId(id).hidden = !byId(id).hasChildNodes();
}

// One of the page's gzipped JSON sources, which is either a route of the server or held in the page itself.
async function unpacked(name) {
  const { body } = await fetch(data.sources[name]);
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function saveFile(name, ...parts) {
  const URL_LIFE_MS = 60_000;
  // Without a byte-order mark, Excel reads a CSV file in the machine's old code page.
  const href = URL.createObjectURL(new Blob(name.endsWith(".csv") ? ["\ufeff", ...parts] : parts));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

// Runs once the calls have paused, so that typing and sliding do not wait for a large file to be filtered.
function debounced(work) {
  const PAUSE_MS = 120;
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, PAUSE_MS);
  };
}
