"""A row for each place name in some texts: a thin layer on the scorer of names that `predict` uses."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from geovw.errors import GeovwError
from geovw.evidence.area import Area
from geovw.evidence.base import Texts
from geovw.evidence.sites import Within
from geovw.features.tokens import Tokens, tokenise_with_offsets
from geovw.model.arrays import number_array, string_array
from geovw.model.locating import Request, locate
from geovw.model.pieces import Batch, Span, batches_of_pieces, checked_spans
from geovw.runtime.threads import available_cores, in_threads
from geovw.toponyms.choice import NOWHERE, choose
from geovw.toponyms.limits import Limits
from geovw.toponyms.result import Toponyms, reweighted

if TYPE_CHECKING:
    import pandas as pd

    from geovw.model.model import Model

_LABELS = ("place", "place_kind", "country", "admin1", "admin1_name")
_CONFIDENCE_DECIMALS = 4


class Tags(NamedTuple):
    """`piece` is a text of the batch, and `start` and `end` count from its beginning."""

    piece: np.ndarray
    start: np.ndarray
    end: np.ndarray
    site: np.ndarray
    confidence: np.ndarray
    is_guess: np.ndarray


def tag_frame(model: "Model", texts: Any, **options: Any) -> "pd.DataFrame":
    """`tag` for whatever `predict` takes. A model's other fields are not needed."""
    import pandas as pd

    from geovw.model.tables import as_columns

    (column,), _ = as_columns(texts, [], model.manifest.get("text_column"))
    return tag(model, column, **options).to_pandas(types_mapper={pa.int32(): pd.Int64Dtype()}.get)


def tag(
    model: "Model",
    texts: Sequence[str | None],
    *,
    spans: Iterable[Iterable[Span]] | None = None,
    within: Within | None = None,
    min_confidence: float = 0.0,
    together: bool = False,
    area: Area | None = None,
    threads: int | None = None,
) -> pa.Table:
    """The columns of `Model.tag`. To stream a collection, give each batch the `area` of all of them."""
    check_can_tag(model)
    if not 0 <= min_confidence <= 1:
        raise GeovwError("min_confidence must be from 0 to 1.")
    given = None if spans is None else checked_spans(spans, texts)
    if together and area is None:
        area = model.area_of([without_fields(model, texts)], within=within, threads=threads)
    batches = batches_of_pieces(texts, given)
    work = partial(_tag_batch, model, Request(model.region(within), area), min_confidence)
    table = pa.concat_tables(in_threads(work, batches, 1 if len(batches) == 1 else threads or available_cores()))
    if given is None:
        return table
    return table.take(number_array(np.argsort(np.concatenate([batch.span_number for batch in batches]))))


def check_can_tag(model: "Model") -> None:
    if not model.can_tag:
        raise GeovwError(
            f"{model.folder}: this model has no gazetteer, so it cannot tag. Use `world`, or train with `places` "
            "among the evidence, as the preset `full` does."
        )


def without_fields(model: "Model", texts: Sequence[str | None]) -> Texts:
    return [texts, *([None] * len(texts) for _ in model.fields)]


def _tag_batch(model: "Model", request: Request, min_confidence: float, batch: Batch) -> pa.Table:
    tokens, offsets = tokenise_with_offsets(without_fields(model, batch.texts), model.locator.alphabet)
    if batch.spans is None:
        tags = _found(model, request, batch, tokens, offsets)
    else:
        tags = _resolved(model, request, batch, tokens, offsets)
    site = np.where(tags.confidence >= min_confidence, tags.site, -1)
    labels, sites = model.locator.labels, model.locator.sites
    named, geonameid = labels.columns(sites, site), labels.geonameids(sites, site) * ~tags.is_guess
    for row in np.flatnonzero(tags.is_guess & (site >= 0)):
        named["place_kind"][row] = "point"
    runs = zip(tags.piece.tolist(), tags.start.tolist(), tags.end.tolist(), strict=True)
    columns = {
        "row": number_array(batch.row[tags.piece]),
        "start": number_array(batch.origin[tags.piece] + tags.start),
        "end": number_array(batch.origin[tags.piece] + tags.end),
        "name": string_array([batch.texts[piece][start:end] for piece, start, end in runs]),
        **{name: number_array(named[name]) for name in ("lat", "lon")},
        **{name: string_array(named[name]) for name in _LABELS},
        "geonameid": number_array(np.where(geonameid > 0, geonameid, np.nan)).cast(pa.int32()),
        "confidence": number_array(tags.confidence.round(_CONFIDENCE_DECIMALS)),
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _found(model: "Model", request: Request, batch: Batch, tokens: Tokens, offsets: np.ndarray) -> Tags:
    toponyms, tagged, site, confidence, is_guess = _choices(model, request, tokens, None)
    piece, last = toponyms.document[tagged], toponyms.stop_token[tagged] - 1
    start, end = offsets[toponyms.first_token[tagged], 0], offsets[last, 1]
    # The last period of "U.S." is part of the name.
    for row in np.flatnonzero((end - offsets[last, 0] == 1) & (end - start > 1)):
        text = batch.texts[piece[row]]
        end[row] += text[end[row] - 2] == text[end[row] : end[row] + 1] == "."
    return Tags(piece, start, end, site, confidence, is_guess)


def _resolved(model: "Model", request: Request, batch: Batch, tokens: Tokens, offsets: np.ndarray) -> Tags:
    """A tag for each of the batch's spans, in order."""
    assert batch.spans is not None
    piece, start, end = batch.spans.T
    # With the texts end to end, one search finds the tokens of all spans.
    origin = np.cumsum([0, *map(len, batch.texts)])
    joined = offsets + np.repeat(origin[:-1], tokens.stop[:, 0] - tokens.start[:, 0])[:, None]
    first = joined[:, 1].searchsorted(origin[piece] + start, side="right")
    stop = joined[:, 0].searchsorted(origin[piece] + end)
    has_tokens = np.flatnonzero(first < stop)
    toponyms, tagged, *chosen = _choices(model, request, tokens, np.column_stack([first, stop])[has_tokens])
    tags = Tags(piece, start, end, np.full(len(piece), -1), np.zeros(len(piece)), np.ones(len(piece), bool))
    span = has_tokens[toponyms.given[tagged]]
    tags.site[span], tags.confidence[span], tags.is_guess[span] = chosen
    if len(unplaced := np.flatnonzero(tags.site < 0)):
        pieces, of_span = np.unique(piece[unplaced], return_inverse=True)
        texts = without_fields(model, [batch.texts[number] for number in pieces])
        answers = locate(model.locator, model.combiner, request, texts)
        share = model.locator.evidence["places"].resolver.limits.with_text_share
        tags.site[unplaced], tags.is_guess[unplaced] = answers.site[of_span, 0], True
        tags.confidence[unplaced] = np.where(answers.site >= 0, share * answers.confidence, 0)[of_span, 0]
    return tags


def _choices(
    model: "Model", request: Request, tokens: Tokens, spans: np.ndarray | None
) -> tuple[Toponyms, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The mentions, and the numbers of those that are tagged with their sites, confidences and whether guessed."""
    evidence = model.locator.evidence["places"]
    toponyms, places = evidence.resolver.resolve(tokens, spans=spans, every_round=True), evidence.resolver.index.places
    site, limits = evidence.own_sites.start + toponyms.place, evidence.resolver.limits
    allowed, log_prior = request.region.has_site[site], np.zeros(len(site))
    if model.settings["method"] != "prior":
        log_prior += _cells_log_prior(limits, model, tokens, toponyms, site)
    if request.area is not None:
        log_prior += np.log(request.area.factor[site])
    if log_prior.any() or not allowed.all():
        log_prior /= 1 + (places["radius_km"][toponyms.place] / limits.prior_reach_km) ** 2
        toponyms = reweighted(toponyms, log_prior + limits.outside_log_prior * ~allowed)
    chosen = choose(limits, toponyms, places, allowed, spans_given=spans is not None)
    tagged = np.flatnonzero(chosen.is_tagged)
    site = np.where(chosen.place == NOWHERE, -1, evidence.own_sites.start + chosen.place)
    return toponyms, tagged, site[tagged], chosen.confidence[tagged], chosen.is_guess[tagged]


def _cells_log_prior(
    limits: Limits, model: "Model", tokens: Tokens, toponyms: Toponyms, site: np.ndarray
) -> np.ndarray:
    """For each candidate, a power * log(P(its cell | text) / P(its cell)), less a constant for each mention.

    The constant keeps the chance that the mention is a place name, on which the cells have no opinion.
    """
    locator, mention = model.locator, toponyms.mention
    n_nodes, n_documents = len(locator.tree.parent), locator.tree.n_documents
    asked, of_candidate = np.unique(
        toponyms.document[mention] * n_nodes + locator.sites.node[site], return_inverse=True
    )
    document, node = np.divmod(asked, n_nodes)
    slot = np.arange(len(asked)) - document.searchsorted(document)
    nodes = np.full((len(tokens.start), slot.max(initial=0) + 1), -1, np.int32)
    nodes[document, slot] = node
    log_p = locator.ranker.scores(locator.ranker.read(locator.vocabulary.bags(tokens)), nodes)[document, slot]
    log_lift = np.clip(
        log_p - np.log(n_documents[node] / n_documents[0]), -limits.greatest_log_lift, limits.greatest_log_lift
    )
    log_prior, chance = limits.cells_power * log_lift[of_candidate], toponyms.place_chance
    before, after = (np.bincount(mention, each)[mention] for each in (chance, chance * np.exp(log_prior)))
    return log_prior + np.log(before / after)
