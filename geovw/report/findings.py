"""What a reader needs beside the table of results: who won and by how much, and what each method is."""

from geovw.report.runs import FIGURE_NAMES, Sweep, grouped_by
from geovw.report.table import Cell, Table

_SIGNIFICANCE = 0.05
PRESETS_IN_WORDS = {
    "hierlr": "Logistic regression down a hierarchy of cells (Wing and Baldridge). It answers with a cell's centroid.",
    "text": "The hierarchy, refined by the most similar training documents. It needs only the corpus.",
    "full": "The hierarchy, refined by similar training documents and by the text's place names in a gazetteer.",
    "fast": "The hierarchy and similar documents, with larger cells, fewer features and one pass of training.",
    "paper": "The hierarchy with the settings that Wing and Baldridge published for Wikipedia.",
    "nb": "Naive Bayes over a flat grid, with a smoothed language model for each cell.",
    "kl": "The cell of a flat grid whose language model is nearest to the document's, by KL divergence.",
    "igr": "Naive Bayes on only the words with the highest information gain ratio.",
    "flatlr": "One logistic regression over all the cells of a flat grid.",
    "ibm": "After IBM's system of WNUT 2016: Naive Bayes over cities, on local words, names, hashtags and mentions.",
    "fujixerox": "After Fuji Xerox's system of WNUT 2016: one classifier over cities, on the text and the profile.",
    "csiro": "After CSIRO's system of WNUT 2016: the surest of mentions, place names, similar texts and a classifier.",
}
_CENTRE_IN_WORDS = "The floor: every document is answered with the centre of the training documents."


def presets_table(sweep: Sweep) -> Table:
    records = [{"methods": "centre", "preset": "", "meaning": _CENTRE_IN_WORDS}]
    for preset, runs in grouped_by(sweep.chosen, lambda run: run.configuration.preset).items():
        methods = ", ".join(dict.fromkeys(run.method for run in runs))
        records.append({"methods": methods, "preset": preset, "meaning": PRESETS_IN_WORDS[preset]})
    rows = [list(map(Cell, record.values())) for record in records]
    caption = "The preset that each method starts from. The table of settings has what a method changes in it."
    return Table("presets", caption, ["Method", "Preset", "What it is"], 3, [rows], records)


def margin(results: Table, figure: str) -> str:
    """The best row of the results against the next, on the figure that the study chooses by."""
    best = next(record for record in results.records if record["p"] is None)
    second = min((record for record in results.records if record is not best), key=lambda each: abs(each["minus_best"]))
    winner, rival = (f"{record['method']} {record['grid']}".strip() for record in (best, second))
    value, lead = f"{best[figure]:,.1f}", abs(second["minus_best"])
    standing = f"The best {FIGURE_NAMES[figure]} on {best['split']} is {value}, by {winner}"
    if not lead:
        return f"{standing}, level with {rival}."
    p = "p < 0.01" if second["p"] < 0.01 else f"p = {second['p']:.2f}"
    verdict = "more than chance explains" if second["p"] < _SIGNIFICANCE else "which chance could explain"
    return f"{standing}: {lead:,.1f} {'points' if figure == 'acc161' else 'km'} ahead of {rival}, {verdict} ({p})."
