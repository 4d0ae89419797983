// The towns that maps name, largest first, from the columns of geovw.maps.towns.
class Towns {
  #byName = null;

  constructor(columns) {
    this.columns = columns;
  }

  #town(at) {
    const { name, lat, lon, population, region, regions } = this.columns;
    const key = regions[region[at]];
    return {
      name: name[at],
      lat: lat[at],
      lon: lon[at],
      population: population[at],
      region: key,
      country: key.split(".")[0],
    };
  }

  *within(bounds, leastPopulation) {
    const [{ lat, lon, population }, holds] = [this.columns, holder(bounds)];
    for (let at = 0; at < lat.length && population[at] >= leastPopulation; at++) {
      if (holds(lat[at], lon[at])) yield this.#town(at);
    }
  }

  // The columns that name a point by the town nearest to it.
  naming(point) {
    const { lat, lon } = this.columns;
    const squeeze = Math.cos(point.lat * RADIANS);
    let [nearest, least] = [0, Infinity];
    for (let at = 0; at < lat.length; at++) {
      const squared = (lat[at] - point.lat) ** 2 + (squeeze * (lonBeside(lon[at], point.lon) - point.lon)) ** 2;
      if (squared < least) [nearest, least] = [at, squared];
    }
    const town = this.#town(nearest);
    return { place: town.name, place_km: distanceKm(town, point), country: town.country };
  }

  // The town of this name that lies `km` from a point, if there is one.
  named(name, point, km) {
    const SLACK_KM = 2;
    if (!this.#byName) {
      this.#byName = new Map();
      this.columns.name.forEach((each, at) => this.#byName.get(each)?.push(at) ?? this.#byName.set(each, [at]));
    }
    const namesakes = (this.#byName.get(name) ?? []).map((at) => this.#town(at));
    return namesakes.find((town) => Math.abs(distanceKm(town, point) - km) < SLACK_KM);
  }
}
