// The map file. Its answers are stored by column, which packs best.
const [results, columns] = await Promise.all([Results.open(), unpacked("answers")]);
results.show(columns, data.about);
