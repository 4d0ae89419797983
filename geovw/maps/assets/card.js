// One answer in words. Whatever came from a user or a model goes in as a text node, never as HTML.
const ANSWER_COLUMN = /^(text|admin1|radius_km|words|place_names|(lat|lon|place|country|confidence)(_\d+)?)$/;
const QUOTED_CHARACTERS = 3000;
const countryNames = new Intl.DisplayNames("en", { type: "region" });

const byId = (id) => document.getElementById(id);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => (share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);
const countryName = (code) => (/^[A-Z]{2}$/.test(code) ? countryNames.of(code) : code);
const coordinates = ({ lat, lon }) =>
  `${Math.abs(lat).toFixed(2)}°${lat < 0 ? "S" : "N"} ${Math.abs(lon).toFixed(2)}°${lon < 0 ? "W" : "E"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const quiet = (text, className = "") => element("span", { className: `quiet ${className}`, dir: "auto" }, text);

function placeName(answer) {
  if (answer.lat === null) return "No answer";
  return [answer.place ?? coordinates(answer), countryName(answer.country)].filter(Boolean).join(", ");
}

// The answer and then its alternatives, which a row holds as lat_2, lon_2 and so on.
function rankedAnswers(row) {
  const answers = [];
  for (let ending = ""; typeof row[`lat${ending}`] === "number"; ending = `_${answers.length + 1}`) {
    const names = ["lat", "lon", "place", "country", "confidence"];
    answers.push(Object.fromEntries(names.map((name) => [name, row[name + ending]])));
  }
  return answers;
}

function answerLine(badge, answer, onclick, below) {
  const confidence = quiet(answer.confidence === null ? "" : percent(answer.confidence));
  return element("li", {}, element("button", { onclick }, badge, element("span", {}, placeName(answer)), confidence, below));
}

function headline(row) {
  if (row.lat === null) {
    const why = row.confidence === null ? "The text is blank." : `Its confidence, ${percent(row.confidence)}, is too low.`;
    return [element("h2", {}, "No answer"), element("p", {}, quiet(why))];
  }
  const figure = (value, meaning) => element("div", {}, element("b", {}, value), quiet(meaning));
  const radius = `${row.radius_km.toLocaleString("en", { maximumFractionDigits: row.radius_km < 10 ? 1 : 0 })} km`;
  return [
    element("h2", {}, row.place ?? coordinates(row)),
    element("p", {}, quiet([countryName(row.country), coordinates(row)].filter(Boolean).join(" · "))),
    element(
      "div",
      { className: "figures" },
      figure(percent(row.confidence), "sure to within 161 km"),
      figure(radius, "radius, 80% sure"),
    ),
  ];
}

// `withInput` adds the text and the row's other columns, for when they are not already before the reader.
function cardContents(row, { withInput, onAlternative }) {
  const part = (title, tag, className, children) =>
    children.length ? [element("h3", {}, title), element(tag, { className, dir: "auto" }, ...children)] : [];
  const chips = (list, className) => (list?.split("; ") ?? []).map((word) => element("span", { className }, word));
  const alternatives = rankedAnswers(row).slice(1).map((answer, at) =>
    answerLine(element("span", { className: "rank" }, `${at + 2}`), answer, () => onAlternative(answer)));
  const others = Object.entries(row)
    .filter(([name, value]) => value && !ANSWER_COLUMN.test(name))
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", { dir: "auto" }, value)]);
  const quoted = row.text?.length > QUOTED_CHARACTERS ? `${row.text.slice(0, QUOTED_CHARACTERS)}…` : row.text;
  return [
    ...headline(row),
    ...part("Words that mattered", "div", "chips", chips(row.words, "word")),
    ...part("Places named", "div", "chips", chips(row.place_names, "name")),
    ...part("Alternatives", "ol", "alternatives", alternatives),
    ...(withInput ? [...part("Text", "blockquote", "", quoted ? [quoted] : []), element("dl", {}, ...others)] : []),
  ];
}
