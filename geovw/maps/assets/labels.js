// The names on the map. They are placed in order of importance, each where it covers no mark and no other name.
const LABEL_LOOKS = {
  answer: { font: "700 15px", clearPx: 1 },
  pinned: { font: "600 13px", clearPx: 1 },
  count: { font: "600 12px", clearPx: 3 },
  country: { font: "600 12px", clearPx: 7 },
  city: { font: "600 13px", clearPx: 11 },
  town: { font: "400 12px", clearPx: 18 },
  region: { font: "italic 400 12px", clearPx: 9 },
  sea: { font: "italic 400 12px", clearPx: 14 },
};
const LABEL_HEIGHT_PX = 15;
const CITY_POPULATION = 300_000;
// The least population of a town that is named, at each whole zoom. Closer in, any town may be.
const LEAST_POPULATIONS = [Infinity, Infinity, Infinity, 3e6, 500_000, 100_000, 20_000, 2000];
// How many zooms an area's name stays for, once it has come.
const ZOOMS_NAMED = { country: 5.5, region: 3.5, sea: 5 };
const REGIONS_FROM_ZOOM = 3.75;
const CITIES_FIRST_FROM_ZOOM = 5;
const MOST_TOWNS_TRIED = 2500;
const DOT_PX = 5;
// A town this close to a larger one is taken for its suburb.
const SUBURB_PX = 30;

const boxAbout = ({ x, y }, width, height) =>
  L.bounds([x - width / 2, y - height / 2], [x + width / 2, y + height / 2]);

class Labels {
  #layer = L.layerGroup();
  #ruler = element("canvas").getContext("2d");

  // `areas` are the names of countries, seas and regions.
  constructor(map, areas, towns) {
    Object.assign(this, { map, areas, towns });
    this.family = getComputedStyle(document.body).fontFamily;
    map.createPane("labels");
    this.#layer.addTo(map);
  }

  // `first` are labels that come before the map's own, and `marks` the boxes that none may cover.
  draw(first, marks, { withPlaces, withTowns }) {
    const screen = L.bounds([0, 0], this.map.getSize());
    const [middle, taken] = [this.map.getCenter().lng, []];
    const townPoints = [];
    const pxPerDegree = this.map.getPixelWorldBounds().getSize().x / 360;
    const named = new Set(first.map(({ key }) => key).filter(Boolean));
    const pinned = new Set(first.map(({ name }) => name.toUpperCase()));
    const own = withPlaces
      ? this.#places(withTowns).filter(({ key, name }) => !named.has(key) && !pinned.has(name.toUpperCase()))
      : [];
    this.#layer.clearLayers();
    for (const label of [...first, ...own]) {
      const point = this.map.latLngToContainerPoint([label.lat, lonBeside(label.lon, middle)]);
      const { font, clearPx } = LABEL_LOOKS[label.kind];
      if (!screen.contains(point)) continue;
      if (label.isTown && townPoints.some((other) => other.distanceTo(point) < SUBURB_PX)) continue;
      if (label.isTown || label.isPin) townPoints.push(point);
      if (label.isTown && taken.some((box) => box.contains(point))) continue;
      this.#ruler.font = `${font} ${this.family}`;
      const width = this.#ruler.measureText(label.name).width;
      if (label.kind === "country" && this.#dwarfs(label, width / pxPerDegree)) continue;
      const cover = marks.find((box) => box.contains(point));
      const spots =
        label.isTown || label.isPin ? spotsBeside(point, width, cover) : spotsAbout(point, label.leeway * pxPerDegree);
      const centre = spots.find((spot) => {
        const box = boxAbout(spot, width, LABEL_HEIGHT_PX);
        const room = boxAbout(spot, width + 2 * clearPx, LABEL_HEIGHT_PX + 2 * clearPx);
        return screen.contains(box) && !marks.some((it) => it.overlaps(box)) && !taken.some((it) => it.overlaps(room));
      });
      if (!centre) continue;
      taken.push(boxAbout(centre, width, LABEL_HEIGHT_PX));
      this.#add(centre, `label ${label.kind}`, label.name, [Math.ceil(width), LABEL_HEIGHT_PX]).style.font =
        this.#ruler.font;
      if (label.isTown && !cover) {
        taken.push(boxAbout(point, DOT_PX, DOT_PX));
        this.#add(point, "dot", "", [DOT_PX, DOT_PX]);
      }
    }
  }

  // From afar, a name much wider than its country would seem to be of the neighbours too.
  #dwarfs(country, widthDegrees) {
    const [WIDEST_LEEWAYS, ZOOMS_TO_WAIT] = [7, 2];
    return widthDegrees > WIDEST_LEEWAYS * country.leeway && this.map.getZoom() < country.zoom + ZOOMS_TO_WAIT;
  }

  #places(withTowns) {
    // No name is meant for a world as small as a phone's.
    const zoom = Math.max(this.map.getZoom(), 1);
    const areas = (kind) =>
      this.areas.filter((area) => area.kind === kind && area.zoom <= zoom && zoom < area.zoom + ZOOMS_NAMED[kind]);
    const towns = [];
    const leastPopulation = withTowns ? (LEAST_POPULATIONS[Math.floor(zoom)] ?? 0) : Infinity;
    for (const town of this.towns.within(this.map.getBounds(), leastPopulation)) {
      const kind = town.population >= CITY_POPULATION ? "city" : "town";
      if (towns.push({ ...town, kind, isTown: true }) === MOST_TOWNS_TRIED) break;
    }
    const ofKind = (kind) => towns.filter((town) => town.kind === kind);
    const regions = zoom >= REGIONS_FROM_ZOOM ? areas("region") : [];
    const countries = areas("country").map((country) => ({ ...country, name: country.name.toUpperCase() }));
    const greatest =
      zoom < CITIES_FIRST_FROM_ZOOM ? [...countries, ...ofKind("city")] : [...ofKind("city"), ...countries];
    return [...greatest, ...regions, ...areas("sea"), ...ofKind("town")];
  }

  #add(point, className, text, iconSize) {
    const html = span("", text);
    const options = {
      icon: L.divIcon({ html, className, iconSize }),
      pane: "labels",
      interactive: false,
      keyboard: false,
    };
    L.marker(this.map.containerPointToLatLng(point), options).addTo(this.#layer);
    return html;
  }
}

// Where the centre of an area's name may go, best first. Further than its leeway, it would name a neighbour.
function spotsAbout(point, leewayPx) {
  const STEP_PX = 14;
  const directions = [
    [0, 1],
    [0, -1],
    [1, 0],
    [-1, 0],
    [1, 1],
    [-1, 1],
    [1, -1],
    [-1, -1],
  ];
  const nudges = [1, 2, 3, 4].flatMap((steps) => directions.map((way) => L.point(way).multiplyBy(steps * STEP_PX)));
  return [point, ...nudges.filter(({ x, y }) => Math.hypot(x, y) <= leewayPx).map((nudge) => point.add(nudge))];
}

// Where the centre of a town's or a pin's name may go, best first: beside its dot, or the mark that covers it.
function spotsBeside(point, width, cover) {
  const GAP_PX = 2;
  const LARGEST_MARK_PX = 60;
  const { min, max } = cover?.getSize().x < LARGEST_MARK_PX ? cover : boxAbout(point, DOT_PX + GAP_PX, DOT_PX);
  const [across, down] = [width / 2 + GAP_PX, LABEL_HEIGHT_PX / 2 + GAP_PX];
  const sides = [
    [max.x + across, point.y],
    [min.x - across, point.y],
    [point.x, min.y - down],
    [point.x, max.y + down],
  ];
  const corners = [
    [max.x + across, min.y],
    [max.x + across, max.y],
    [min.x - across, min.y],
    [min.x - across, max.y],
  ];
  return [...sides, ...corners].map((spot) => L.point(spot));
}
