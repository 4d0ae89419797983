// Numbers and places in words.
const AREA_KINDS = ["country", "region"];
// Nearer to a town than this, a point is simply given its name.
const IN_TOWN_KM = 10;
const DEFAULT_NEAR_KM = 161;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'", "‘": "'", ʻ: "'" };
const UNPLAIN_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const countryNames = new Intl.DisplayNames("en", { type: "region" });
const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

const number = (value) => wholeNumbers.format(value);
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
// Rounded down, so that an answer shown as 50% passes a filter of 50%.
const percent = (share) => (share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.floor(100 * share + 1e-9)}%`);
const kilometres = (km) => `${km < 10 ? Number(km.toFixed(1)) : number(km)} km`;
const countryName = (code) => (/^[A-Z]{2}$/.test(code) ? countryNames.of(code) : code);
const coordinates = ({ lat, lon }) =>
  `${Math.abs(lat).toFixed(2)}°${lat < 0 ? "S" : "N"} ${Math.abs(lon).toFixed(2)}°${lon < 0 ? "W" : "E"}`;
const hasPoint = (answer) => typeof answer.lat === "number";
const isArea = (answer) => AREA_KINDS.includes(answer.place_kind);
const countryOf = (answer) => answer.country_name ?? countryName(answer.country);

// Without case or accents, for searching.
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(UNPLAIN_LETTER, (letter) => PLAIN_LETTERS[letter]);

const isOffset = (answer) => answer.place_km >= IN_TOWN_KM && !isArea(answer);

// "Seattle", or "408 km N of Fairbanks".
function shortName(answer, towns) {
  if (!hasPoint(answer)) return "No answer";
  if (!answer.place) return coordinates(answer);
  if (!isOffset(answer)) return answer.place;
  const town = towns.named(answer.place, answer, answer.place_km);
  return `${kilometres(answer.place_km)} ${town ? `${compassPoint(town, answer)} of` : "from"} ${answer.place}`;
}

// The region and the country about an answer, but for those that it is itself.
function surroundings(answer) {
  if (!hasPoint(answer) || answer.place_kind === "country") return [];
  return [answer.place_kind !== "region" && answer.admin1_name, countryOf(answer)].filter(Boolean);
}

// The region is the point's, so a town that may be in another is kept apart from it: "600 km W of Kathmandu, in India".
function fullName(answer, towns) {
  const [name, around] = [shortName(answer, towns), surroundings(answer).join(", ")];
  const town = isOffset(answer) && towns.named(answer.place, answer, answer.place_km);
  const isApart = isOffset(answer) && town?.region !== `${answer.country}.${answer.admin1}`;
  return around ? `${name}, ${isApart ? "in " : ""}${around}` : name;
}

// The options that change an answer, each as a short phrase.
function optionPhrases(options) {
  const region = (within) =>
    within
      .split(",")
      .map((part) => countryName(part.trim().toUpperCase()))
      .join(", ");
  const phrases = {
    within: (within) => `only in ${region(within)}`,
    together: () => "as one collection",
    near_km: (km) => Number(km) !== DEFAULT_NEAR_KM && `right within ${km} km`,
    min_confidence: (least) => `at least ${Math.round(100 * least)}% sure`,
    text_column: (name) => `texts from “${name}”`,
    id_column: (name) => `ids from “${name}”`,
    sheet: (name) => `sheet “${name}”`,
    encoding: (name) => `read as ${name}`,
    search: (words) => `with “${words}”`,
    area: (name) => `in ${name}`,
    unanswered: () => "without an answer",
  };
  return Object.entries(phrases)
    .map(([name, phrase]) => options[name] && phrase(options[name]))
    .filter(Boolean);
}
