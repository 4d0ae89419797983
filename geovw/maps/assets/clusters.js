// Rows gathered into the marks that suit a zoom.
const CLUSTER_RADIUS_PX = 48;
// An index of every zoom takes seconds for a large file, and would be made again at each move of the filter.
const ZOOMS_PER_INDEX = 3;

class Clusters {
  #indexes = [];

  constructor(rows, measure) {
    this.points = rows.map((row) => ({ geometry: { coordinates: [lonBeside(row.lon, 0), row.lat] }, properties: row }));
    this.sums = (row) => ({ total: row[measure], nAreas: Number(isArea(row)) });
  }

  // A mark has a point, its number of rows, their mean measure, whether all are areas, and rows(most) to list them.
  within(bounds, zoom) {
    const index = this.#indexFor(Math.round(zoom));
    const box = [bounds.getWest(), bounds.getSouth(), bounds.getEast(), bounds.getNorth()];
    return index.getClusters(box, Math.round(zoom)).map(({ id, geometry, properties }) => {
      const [lon, lat] = geometry.coordinates;
      const n = properties.point_count ?? 1;
      const { total, nAreas } = n === 1 ? this.sums(properties) : properties;
      const rows = (most) => (n === 1 ? [properties] : index.getLeaves(id, most).map((leaf) => leaf.properties));
      return { lat, lon, n, mean: total / n, isOfAreas: nAreas === n, rows };
    });
  }

  #indexFor(zoom) {
    const minZoom = zoom - (zoom % ZOOMS_PER_INDEX);
    const reduce = (sums, part) => {
      sums.total += part.total;
      sums.nAreas += part.nAreas;
    };
    const options = { radius: CLUSTER_RADIUS_PX, extent: TILE_PX, minZoom, maxZoom: minZoom + ZOOMS_PER_INDEX - 1 };
    return (this.#indexes[minZoom] ??= new Supercluster({ ...options, map: this.sums, reduce }).load(this.points));
  }
}
