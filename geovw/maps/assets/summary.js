// Counts of answers by country and by region: a table, its CSV, and a shade for each count.
const LEVELS = {
  countries: {
    keyOf: (row) => row.country ?? "",
    describe: (row) => ({
      name: countryOf(row) ?? "In no country",
      country: row.country,
      country_name: countryOf(row),
    }),
    columns: ["country", "country_name"],
  },
  regions: {
    keyOf: (row) => `${row.country ?? ""}.${row.admin1 ?? ""}`,
    describe: (row) => ({
      name: row.admin1 ? (row.admin1_name ?? `Region ${row.admin1}`) : "No region",
      within: countryOf(row),
      country: row.country,
      country_name: countryOf(row),
      admin1: row.admin1,
      admin1_name: row.admin1_name,
    }),
    columns: ["country", "country_name", "admin1", "admin1_name"],
  },
};

// The least count of each shade. They rise by equal ratios, since a few places hold most texts.
function shadeSteps(most) {
  const steps = Array.from({ length: N_SHADES }, (_, shade) => Number((most ** (shade / N_SHADES)).toPrecision(1)));
  return [...new Set(most <= N_SHADES ? steps.map((_, at) => Math.min(at + 1, most)) : steps)];
}

class Summary {
  constructor(level, rows) {
    const { keyOf, describe } = LEVELS[level];
    const areas = new Map();
    for (const row of rows) {
      const key = keyOf(row);
      if (!areas.has(key)) areas.set(key, { key, ...describe(row), count: 0 });
      areas.get(key).count++;
    }
    this.level = level;
    this.areas = [...areas.values()].sort((a, b) => b.count - a.count || a.name.localeCompare(b.name));
    this.steps = shadeSteps(this.areas[0]?.count ?? 1);
    for (const area of this.areas) {
      area.share = area.count / rows.length;
      area.shade = this.#shade(this.steps.findLastIndex((least) => area.count >= least));
    }
  }

  // With few steps, the darkest shades are used.
  #shade(step) {
    return step + N_SHADES - this.steps.length;
  }

  tableRows(onChoose) {
    return this.areas.map((area) => {
      const name = element(
        "th",
        {},
        element("i", { className: `shade-${area.shade}` }),
        link(area.name, () => onChoose(area)),
      );
      name.append(" ", quiet(area.within));
      return element(
        "tr",
        {},
        name,
        element("td", {}, number(area.count)),
        element("td", { className: "quiet" }, percent(area.share)),
      );
    });
  }

  legend() {
    return this.steps.map((least, step) => {
      const most = (this.steps[step + 1] ?? (this.areas[0]?.count ?? 1) + 1) - 1;
      const range = most > least ? `${number(least)}–${number(most)}` : number(least);
      return span("", element("i", { className: `shade-${this.#shade(step)}` }), range);
    });
  }

  csv() {
    // An apostrophe keeps a spreadsheet from running a cell as a formula.
    const cell = (value) =>
      `"${String(value ?? "")
        .replace(/^(?=\s*[=+\-@]|[\t\r])/, "'")
        .replaceAll('"', '""')}"`;
    const { columns } = LEVELS[this.level];
    const lines = this.areas.map((area) => [
      ...columns.map((name) => cell(area[name])),
      area.count,
      area.share.toFixed(4),
    ]);
    return [[...columns, "count", "share"], ...lines].map((line) => `${line.join(",")}\n`).join("");
  }
}
