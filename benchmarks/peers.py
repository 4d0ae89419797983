"""General text classifiers, set to the task in the usual way: name a k-d cell, and answer with its centroid."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

Classify = Callable[[list[str]], np.ndarray]

_WORD = r"[#@]?\w+"


def _vectoriser():
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True, min_df=2, dtype=np.float32)


def napkinxc(texts: list[str], cells: np.ndarray, folder: Path, cores: int, cost: float) -> Classify:
    from napkinxc.models import PLT

    vectoriser, tree = _vectoriser(), PLT(str(folder), liblinear_c=cost, threads=cores, seed=1)
    tree.fit(vectoriser.fit_transform(texts), cells[:, None].tolist())
    return lambda batch: np.ravel(tree.predict(vectoriser.transform(batch), top_k=1))


def fasttext(texts: list[str], cells: np.ndarray, folder: Path, cores: int, _cost: float) -> Classify:
    from fasttext import train_supervised

    def words(text: str) -> str:
        return " ".join(re.findall(_WORD, text.lower()))

    with (data := folder / "train.txt").open("w", encoding="utf-8") as file:
        file.writelines(f"__label__{cell} {words(text)}\n" for cell, text in zip(cells, texts, strict=True))
    model = train_supervised(str(data), epoch=25, lr=1.0, minCount=2, thread=cores, verbose=0)
    data.unlink()
    model.save_model(str(folder / "model.bin"))

    def classify(batch: list[str]) -> np.ndarray:
        labels, _ = model.predict(list(map(words, batch)))
        return np.array([int(best.removeprefix("__label__")) for (best,) in labels])

    return classify


def sklearn(texts: list[str], cells: np.ndarray, folder: Path, cores: int, _cost: float) -> Classify:
    """One flat logistic regression."""
    from sklearn.linear_model import SGDClassifier

    vectoriser = _vectoriser()
    model = SGDClassifier("log_loss", alpha=1e-6, max_iter=10, tol=None, n_jobs=cores, random_state=0)
    model.fit(vectoriser.fit_transform(texts), cells)
    # Otherwise every prediction begins by copying the weights.
    model.coef_ = np.asfortranarray(model.coef_)
    np.save(folder / "weights.npy", model.coef_)
    return lambda batch: model.predict(vectoriser.transform(batch))


PEERS = {"napkinxc": napkinxc, "fasttext": fasttext, "sklearn": sklearn}
