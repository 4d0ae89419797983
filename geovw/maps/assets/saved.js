// The map file. Its answers are stored by column, which takes half the room.
const columns = Object.entries(data.columns);
const rowAt = (at) => Object.fromEntries(columns.map(([name, values]) => [name, values[at]]));
new Results().showMany(data.columns.lat.map((_, at) => rowAt(at)));
