// A table that geovw wrote: of answers, of tagged names, or of an audit.
const TABLE_KINDS = {
  answers: { noun: "text", measure: "confidence", measureName: "Confidence" },
  names: { noun: "name", measure: "confidence", measureName: "Confidence" },
  audit: { noun: "text", measure: "suspicion", measureName: "Suspicion" },
};
const PLACE_COLUMNS = [
  "lat",
  "lon",
  "place",
  "place_km",
  "place_kind",
  "country",
  "country_name",
  "admin1_name",
  "confidence",
];
// What stays of an answer that is blanked, as by `geovw predict --min-confidence`.
const NEVER_BLANKED = ["id", "text", "confidence", "row", "start", "end", "name"];

const placeIn = (row, prefix, suffix) =>
  Object.fromEntries(PLACE_COLUMNS.map((name) => [name, row[prefix + name + suffix]]));

// A row holds its alternatives as lat_2, lon_2 and so on.
function alternativesOf(row) {
  const alternatives = [];
  for (let rank = 2; typeof row[`lat_${rank}`] === "number"; rank++) alternatives.push(placeIn(row, "", `_${rank}`));
  return alternatives;
}

// In an audit, `lat` and `lon` are the stated point, and this is where the text seems to be.
const predictedOf = (row) => (typeof row.predicted_lat === "number" ? placeIn(row, "predicted_", "") : null);

class AnswerTable {
  #searched = [];
  #blanks;

  // `about` has the fields of geovw.maps.map_page.About. Its `kept` columns are the user's, whatever they are called.
  constructor(columns, about, towns) {
    Object.assign(this, { columns, about, towns });
    this.kept = about.kept.filter((name) => name !== "text");
    this.own = Object.keys(columns).filter((name) => !this.kept.includes(name));
    this.kind = this.own.includes("suspicion") ? "audit" : this.own.includes("start") ? "names" : "answers";
    Object.assign(this, TABLE_KINDS[this.kind]);
    this.#blanks = Object.fromEntries(
      this.own.filter((name) => !NEVER_BLANKED.includes(name)).map((name) => [name, null]),
    );
    this.rows = columns.lat.map((_, index) => {
      const row = { index };
      for (const name of this.own) row[name] = columns[name][index];
      // No model has named the points that an audit doubts.
      return this.kind === "audit" && hasPoint(row) ? { ...towns.naming(row), ...row } : row;
    });
  }

  title(row) {
    const place = fullName(row, this.towns);
    return this.kind === "names" && row.name !== row.place ? `${row.name}: ${place}` : place;
  }

  // The id and the user's own columns, as pairs of a name and a value.
  inputs(row) {
    const names = ["id", "row", "geonameid"].filter((name) => this.own.includes(name));
    return [...names, ...this.kept]
      .map((name) => [name, `${this.columns[name][row.index] ?? ""}`])
      .filter(([, value]) => value);
  }

  // `wanted` is folded. All that a row or its card shows of the input and the place is searched.
  has(row, wanted) {
    this.#searched[row.index] ??= folded(
      [this.title(row), row.text, ...this.inputs(row).map(([, value]) => value)].join("\n"),
    );
    return this.#searched[row.index].includes(wanted);
  }

  blanked(row) {
    return { ...row, ...this.#blanks };
  }

  columnsOf(rows) {
    const values = (name) => rows.map((row) => (this.own.includes(name) ? row[name] : this.columns[name][row.index]));
    return Object.fromEntries(Object.keys(this.columns).map((name) => [name, values(name)]));
  }
}
