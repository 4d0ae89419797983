// Land, water, borders and shading, from the two sheets of geovw.geo.land.
const DETAIL_FROM_ZOOM = 5.75;
// From the bottom up. A layer with a `weight` is drawn as lines.
const BASE_LAYERS = [
  { name: "countries", colour: "land", fromZoom: 0 },
  { name: "built_up", colour: "built-up", fromZoom: 7 },
  { name: "rivers", colour: "sea", fromZoom: 6, weight: 1.6 },
  { name: "lakes", colour: "sea", fromZoom: 6 },
  { name: "roads", colour: "road", fromZoom: 7.5, weight: 1.4 },
];
const BORDER_LAYERS = [
  { name: "region_borders", colour: "region-border", fromZoom: 3.75, weight: 0.8 },
  { name: "borders", colour: "border", fromZoom: 0, weight: 1 },
];
const N_SHADES = 5;
// Drawn beyond the view by this share of it, so that a short drag shows no blank edge.
const DRAWN_BEYOND = 0.3;

// One TopoJSON file. A layer is decoded when it is first drawn.
class Sheet {
  #layers = new Map();

  constructor(topology) {
    this.topology = topology;
  }

  // Each ring or line of a layer that reaches into some bounds, once for each copy of the world there.
  *parts(name, bounds) {
    if (!this.#layers.has(name)) this.#layers.set(name, this.#decoded(name));
    const [south, north] = [bounds.getSouth(), bounds.getNorth()];
    for (let turn = Math.round(bounds.getWest() / 360); turn <= Math.round(bounds.getEast() / 360); turn++) {
      const [west, east] = [bounds.getWest() - 360 * turn, bounds.getEast() - 360 * turn];
      for (const { key, line, box } of this.#layers.get(name)) {
        if (box.max.x < west || box.min.x > east || box.max.y < south || box.min.y > north) continue;
        yield { key, points: line.map(([lon, lat]) => new L.LatLng(lat, lon + 360 * turn)) };
      }
    }
  }

  #decoded(name) {
    const NESTING = { LineString: 0, MultiLineString: 1, Polygon: 1, MultiPolygon: 2 };
    const layer = this.topology.objects[name];
    const features = layer ? topojson.feature(this.topology, layer).features.filter(({ geometry }) => geometry) : [];
    return features.flatMap(({ geometry, properties: { key } }) =>
      [geometry.coordinates].flat(NESTING[geometry.type]).map((line) => ({ key, line, box: L.bounds(line) })),
    );
  }
}

class Basemap {
  #sheets;
  #detailAskedFor = false;
  #shading = null;

  constructor(map, overview) {
    this.map = map;
    this.#sheets = { overview: new Sheet(overview), detail: null };
    // A street map goes between the two panes.
    const [land, borders] = ["land", "borders"].map((pane) => {
      map.createPane(pane);
      return L.canvas({ pane, padding: DRAWN_BEYOND });
    });
    const withPath = (renderer) => (layer) => {
      const look = { renderer, interactive: false, stroke: Boolean(layer.weight), weight: layer.weight ?? 0 };
      const path = (layer.weight ? L.polyline : L.polygon)([], { ...look, fillOpacity: layer.opacity ?? 1 });
      return { ...layer, path: path.addTo(map) };
    };
    const shades = Array.from({ length: N_SHADES }, (_, shade) => ({ colour: `shade-${shade}`, opacity: 0.85 }));
    this.layers = BASE_LAYERS.map(withPath(land));
    this.shades = shades.map(withPath(borders));
    this.layers.push(...BORDER_LAYERS.map(withPath(borders)));
    map.on("moveend", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  // `shading` is null, or a layer's name and a Map from its areas' keys to their shades.
  shade(shading) {
    if (!shading && !this.#shading) return;
    this.#shading = shading;
    this.draw();
  }

  draw() {
    const [zoom, bounds] = [this.map.getZoom(), this.map.getBounds().pad(DRAWN_BEYOND)];
    if (zoom >= DETAIL_FROM_ZOOM && !this.#detailAskedFor) this.#loadDetail();
    const sheet = (zoom >= DETAIL_FROM_ZOOM && this.#sheets.detail) || this.#sheets.overview;
    const palette = getComputedStyle(document.body);
    const redraw = ({ path, colour }, parts) => {
      path.setStyle({ color: palette.getPropertyValue(`--${colour}`) }).setLatLngs(parts.map(({ points }) => points));
    };
    for (const layer of this.layers) redraw(layer, zoom >= layer.fromZoom ? [...sheet.parts(layer.name, bounds)] : []);
    const areas = this.#shading ? [...sheet.parts(this.#shading.layer, bounds)] : [];
    this.shades.forEach((layer, shade) =>
      redraw(
        layer,
        areas.filter(({ key }) => this.#shading.shades.get(key) === shade),
      ),
    );
  }

  async #loadDetail() {
    this.#detailAskedFor = true;
    this.map.getContainer().ariaBusy = true;
    try {
      this.#sheets.detail = new Sheet(await unpacked("detail"));
      this.draw();
    } finally {
      this.map.getContainer().ariaBusy = false;
    }
  }
}
