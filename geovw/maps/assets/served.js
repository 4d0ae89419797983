// The server's page: asks about a text or a file, and downloads the answers.
const DETAILS = { top: 4, explain: true };
// Without a byte-order mark, Excel reads a CSV file in the machine's old code page.
const FOR_EXCEL = "\ufeff";

let shown = null;
let lastFile = null;
let pending = new AbortController();

const filled = (selector) =>
  Object.fromEntries([...document.querySelectorAll(selector)].filter((it) => it.value).map((it) => [it.name, it.value]));
const modelOptions = () => filled("#answering input");
const asJson = (body) => ({ body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });

async function post(route, request) {
  const reply = await fetch(route, { method: "POST", ...request }).catch(() => {
    throw new Error(
      request.body instanceof File
        ? `${request.body.name} could not be sent. Open it again if it has changed, and check that geovw serve is running.`
        : "The server did not answer. Check that geovw serve is running.",
    );
  });
  if (reply.ok) return reply;
  const refusal = await reply.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server failed with status ${reply.status}.`);
}

function say(id, message) {
  Object.assign(byId(id), { textContent: message, hidden: !message });
}

// Do one thing at a time: a newer request takes the place of one that is still under way.
async function attempt(doing, work) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  say("error", "");
  const slow = setTimeout(() => signal.aborted || say("status", doing), 250);
  try {
    say("status", await work(signal));
  } catch (error) {
    if (signal.aborted) return;
    say("status", "");
    say("error", error.message);
    if (error.message.includes("the option")) byId("options").open = true;
  } finally {
    clearTimeout(slow);
  }
}

// `send` asks the same question for any kind of output, so a download holds just what is shown.
async function ask(question, signal) {
  const reply = await (await question.send("json", signal)).json();
  shown = question;
  byId("downloads").hidden = false;
  return reply;
}

function locateText() {
  const inputs = [...document.querySelectorAll("[data-field]")];
  const fields = Object.fromEntries(inputs.map((input) => [input.dataset.field, input.value]));
  const request = asJson({ texts: [{ text: byId("text").value, fields }], ...modelOptions(), ...DETAILS });
  const send = (output, signal) => post(`predict/batch?output=${output}`, { ...request, signal });
  attempt("Locating…", async (signal) => {
    results.showOne((await ask({ send, stem: "answer" }, signal)).answers[0]);
  });
}

function locateFile(file) {
  lastFile = file;
  byId("reread").hidden = false;
  const options = modelOptions();
  const query = new URLSearchParams({ name: file.name, ...options, ...filled("#reading input") });
  for (const name of ["text", ...data.fields]) query.append("keep", name);
  const send = (output, signal) => post(`predict/file?${query}&output=${output}`, { body: file, signal });
  attempt(`Locating the texts of ${file.name}…`, async (signal) => {
    if (file.size > data.limits.file_mb * 1e6) {
      throw new Error(`${file.name} is over the limit of ${data.limits.file_mb} MB. geovw predict takes a file of any size.`);
    }
    const { answers, notes } = await ask({ send, options, stem: `${file.name.replace(/\.\w+$/, "")}-answers` }, signal);
    results.showMany(answers);
    return notes.join(" ");
  });
}

// Explaining takes far longer than locating, so a file's row is explained only when it is chosen.
async function explained(row) {
  const fields = Object.fromEntries(data.fields.map((name) => [name, row[`input_${name}` in row ? `input_${name}` : name]]));
  try {
    return await (await post("predict", asJson({ id: row.id, text: row.text, fields, ...shown.options, ...DETAILS }))).json();
  } catch (error) {
    say("error", error.message);
  }
}

function download(output) {
  const { send, stem } = shown;
  attempt("Preparing the download…", async (signal) => {
    const contents = await (await send(output, signal)).blob();
    const href = URL.createObjectURL(new Blob([output === "csv" ? FOR_EXCEL : "", contents], { type: contents.type }));
    element("a", { href, download: `${stem}.${output}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

const results = new Results(explained);

byId("form").onsubmit = (event) => {
  event.preventDefault();
  const isAboutFile = document.activeElement.closest("#reading") || !byId("text").value;
  if (lastFile && isAboutFile) locateFile(lastFile);
  else locateText();
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
byId("choose").onclick = () => byId("file").click();
byId("reread").onclick = () => locateFile(lastFile);
byId("file").onchange = ({ target }) => {
  if (target.files.length) locateFile(target.files[0]);
  // Choosing the same file again, once it is mended, must count as a change.
  target.value = "";
};
for (const button of byId("downloads").querySelectorAll("button")) button.onclick = () => download(button.dataset.output);

for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    const { types, files } = event.dataTransfer;
    if (!types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind !== "drop") return;
    if (files.length === 1) locateFile(files[0]);
    else say("error", "Drop one file at a time.");
  });
}
