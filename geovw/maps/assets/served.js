// The server's page: asks about a text or a file, and downloads what is shown.
const DETAILS = { top: 4, explain: true };
const SLOW_MS = 250;

// A subject is { text } or { file }. The one that was last asked about is not the one shown if it was refused.
let shown = null;
let lastAsked = null;
let underWay = null;
let pending = new AbortController();

const asJson = (body) => ({ body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
const inputsIn = (id) => [...byId(id).querySelectorAll("input")];
const typedFields = () => Object.fromEntries(inputsIn("fields").map((input) => [input.dataset.field, input.value]));

function typedOptions(id) {
  const values = inputsIn(id).map((input) => [
    input.name,
    input.type === "checkbox" ? input.checked : input.value.trim(),
  ]);
  return Object.fromEntries(values.filter(([, value]) => value));
}

// The server takes countries by their codes, and the page by their names too.
function withCountryCodes(options, areas) {
  const codes = new Map();
  for (const { key, name } of areas.filter((area) => area.kind === "country" && /^[A-Z]{2}$/.test(area.key))) {
    for (const spelling of [name, countryName(key)]) codes.set(folded(spelling), key);
  }
  const within = options.within
    ?.split(",")
    .map((part) => codes.get(folded(part.trim())) ?? part)
    .join(",");
  return within ? { ...options, within } : options;
}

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

const postJson = async (route, body, signal) => (await post(route, { ...asJson(body), signal })).json();

// The server speaks to programs: of options by their keys, and of code in backticks.
function say(id, message) {
  for (const input of [...inputsIn("answering"), ...inputsIn("reading")]) {
    const plain = `“${input.labels[0].textContent.trim()}”`;
    const reworded = message.replace(
      new RegExp(`^${input.name}(?=:)|\`${input.name}\`|(?<=the option )${input.name}(=[A-Z]+\\b)?`, "g"),
      plain,
    );
    if (reworded !== message) [message, byId("options").open] = [reworded.replaceAll("”=", "”: "), true];
  }
  message = message.replace("--together", `the option “${byId("together").labels[0].textContent}”`);
  fill(id, ...message.split(/`([^`]*)`/).map((piece, at) => (at % 2 ? element("code", {}, piece) : piece)));
}

async function locateText({ text, fields }, options, signal) {
  const { within, near_km } = options;
  const [answer, names] = await Promise.all([
    postJson("predict", { text, fields, within, near_km, ...DETAILS }, signal),
    namesIn({ text, within }, signal),
  ]);
  return {
    answers: [{ ...answer, text, names }],
    notes: [],
    about: { source: "", isTyped: true, kept: [], options: { within, near_km } },
  };
}

async function locateFile({ file, fields }, options, signal) {
  if (file.size > data.limits.file_mb * 1e6) {
    throw new Error(
      `${file.name} is over the limit of ${data.limits.file_mb} MB. \`geovw predict\` takes a file of any size.`,
    );
  }
  const query = new URLSearchParams({ name: file.name, ...options, keep: "text" });
  for (const [name, value] of Object.entries(fields)) {
    query.append("keep", name);
    query.append("field", `${name}=${value}`);
  }
  const reply = await post(`predict/file?${query}`, { body: file, signal });
  const { answers, notes } = await reply.json();
  const kept = [...data.fields, "text"].map((name) => (`input_${name}` in (answers[0] ?? {}) ? `input_${name}` : name));
  return { answers, notes, about: { source: file.name, kept, options } };
}

const namesIn = async (question, signal) =>
  data.can_tag ? (await postJson("tag", question, signal)).names : undefined;

// A newer question takes the place of one that is still under way. What is shown changes only with an answer.
async function ask(subject) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  lastAsked = underWay = subject;
  say("error", "");
  const slow = setTimeout(
    () => signal.aborted || say("status", `Locating ${subject.file?.name ?? "the text"}…`),
    SLOW_MS,
  );
  try {
    const results = await opening;
    const typed = { ...typedOptions("answering"), ...(subject.file && typedOptions("reading")) };
    const question = { ...subject, fields: typedFields() };
    const reply = await (subject.file ? locateFile : locateText)(
      question,
      withCountryCodes(typed, results.map.areas),
      signal,
    );
    const columnNames = Object.keys(reply.answers[0] ?? { lat: null, lon: null });
    const columns = Object.fromEntries(columnNames.map((name) => [name, reply.answers.map((answer) => answer[name])]));
    if (subject.file && subject !== shown) byId("text").value = "";
    byId("examples").hidden = true;
    const keepFilter = shown === subject;
    byId("options").open &&= keepFilter;
    shown = Object.assign(subject, { notes: reply.notes.join(" "), fields: question.fields });
    say("status", shown.notes);
    results.show(columns, reply.about, { keepFilter });
  } catch (error) {
    if (signal.aborted) return;
    say("status", shown?.notes ?? "");
    say("error", `${error.message}${shown ? " The results below are the earlier ones." : ""}`);
  } finally {
    clearTimeout(slow);
    if (!signal.aborted) underWay = null;
  }
}

// Explaining and tagging take far longer than locating, so a file's row gets them only when it is chosen.
async function detailsOf(row, table) {
  const { within, near_km, together } = table.about.options;
  const fields = Object.fromEntries(data.fields.map((name, at) => [name, table.columns[table.kept[at]][row.index]]));
  const question = { text: row.text, within };
  try {
    const [alone, names] = await Promise.all([
      postJson("predict", { ...question, fields, near_km, ...DETAILS }),
      namesIn(question),
    ]);
    // In a collection, a text may get another answer than alone, and other odds.
    if (!together) return { ...alone, id: row.id, names };
    return isSameSpot(alone, row) ? { words: alone.words, names } : null;
  } catch (error) {
    say("error", error.message);
  }
}

// The rows go back to be written, so a download is what is shown, and nothing is located again.
async function download(results, output) {
  const { names, ...columns } = results.table.columnsOf(results.shown);
  const { source, kept } = results.table.about;
  const about = { source, kept, options: results.options };
  const name = results.fileName(`answers.${output}`);
  try {
    const body = { about, columns: kept.includes("names") ? { ...columns, names } : columns };
    saveFile(name, await (await post(`export?output=${output}`, asJson(body))).blob());
  } catch (error) {
    say("error", error.message);
  }
}

const opening = Results.open().then((results) => {
  results.detailsOf = (row) => shown.file && detailsOf(row, results.table);
  results.onChange = () => {
    fill("downloaded", shown.file ? `Download ${counted(results.shown.length, "row")}` : "Download");
    byId("downloads").hidden = false;
  };
  for (const button of byId("downloads").querySelectorAll("button"))
    button.onclick = () => download(results, button.value);
  results.fit();
  return results;
});

function askAboutText() {
  if (byId("text").value.trim() || (!shown?.file && Object.values(typedFields()).some(Boolean)))
    ask({ text: byId("text").value });
  else if (shown?.file) ask(shown);
  else say("error", "Type a text, or open a file.");
}

function showTypedOptions() {
  const phrases = optionPhrases({ ...typedOptions("answering"), ...typedOptions("reading") });
  fill("options-set", phrases.length > 0 && `${phrases.length} set`);
}

byId("locate").onclick = askAboutText;
byId("text").onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) askAboutText();
};
byId("options").onchange = ({ target }) => {
  showTypedOptions();
  const subject = target.closest("#reading") ? lastAsked?.file && lastAsked : (underWay ?? shown ?? lastAsked);
  if (subject) ask(subject);
};
byId("fields").onchange = () => {
  // A typed text's fields wait for Locate, as its text does.
  if (shown?.file && JSON.stringify(shown.fields) !== JSON.stringify(typedFields())) ask(shown);
};
for (const example of byId("examples").querySelectorAll("button")) {
  example.onclick = () => ask({ text: (byId("text").value = example.textContent) });
}
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) ask({ file: target.files[0] });
  // Choosing the same file again, once it is mended, must count as a change.
  target.value = "";
};
// A browser may fill the form in again on reloading.
addEventListener("pageshow", showTypedOptions);

for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    const { types, files } = event.dataTransfer;
    if (!types.includes("Files")) return;
    event.preventDefault();
    byId("dropping").hidden = kind !== "dragover";
    if (kind !== "drop") return;
    if (files.length === 1) ask({ file: files[0] });
    else say("error", "Drop one file at a time.");
  });
}
