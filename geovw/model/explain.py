"""The words and place names that led to an answer."""

import numpy as np

from geovw.blend.combiner import Combiner
from geovw.evidence.base import Texts, spell_span
from geovw.evidence.region import Region
from geovw.evidence.sites import AROUND, Sites
from geovw.features.tokens import AFTER_STOP, HASHTAG, MENTION, UNSPACED, Tokens, tokenise
from geovw.model.locator import DOCUMENTS_AT_ONCE, Locator
from geovw.runtime.threads import available_cores, in_threads

N_SHOWN = 5
_WORDS_TRIED = 200
# A word that is used everywhere still shifts the odds a little, but by chance.
_LEAST_LIFT, _LEAST_CONCENTRATION, _LEAST_MASS = 1.5, 0.15, 0.01


def explanations(
    locator: Locator, combiner: Combiner, texts: Texts, region: Region, site: np.ndarray, threads: int | None
) -> dict[str, list[str | None]]:
    """For each document: the `words` that best favour its answer `site`, and the `place_names` about the answer."""

    def explain(first: int) -> list[tuple[list[str], list[str]]]:
        rows, reasons = slice(first, first + DOCUMENTS_AT_ONCE), []
        query, proposals = locator.propose([column[rows] for column in texts], region)
        for document, answer in enumerate(site[rows]):
            names = []
            for kind, proposal in proposals.items():
                slots = proposal.site[document]
                relevant = (slots >= 0) * _closeness(locator.sites, locator.sites.xyz_km[slots], answer)
                names += locator.evidence[kind].place_names(query, proposal, document, relevant)
            words = _favouring(locator, combiner, query.tokens, document, answer)
            reasons.append((words, names) if answer >= 0 else ([], []))
        return reasons

    batches = in_threads(explain, range(0, len(site), DOCUMENTS_AT_ONCE), threads or available_cores())
    pairs = [
        ["; ".join(list(dict.fromkeys(items))[:N_SHOWN]) or None for items in pair] for some in batches for pair in some
    ]
    return {"words": [words for words, _ in pairs], "place_names": [names for _, names in pairs]}


def _closeness(sites: Sites, xyz_km: np.ndarray, answer: int) -> np.ndarray:
    return 1 / (1 + np.square(xyz_km - sites.xyz_km[answer]).sum(axis=-1) / sites.scales_km[AROUND] ** 2) ** 2


def _favouring(locator: Locator, combiner: Combiner, tokens: Tokens, document: int, answer: int) -> list[str]:
    """A word's favour is how much likelier the answer's surroundings are for that word alone than for no text."""
    terms: dict[tuple[int, str], None] = {(0, ""): None}
    n_fields = tokens.start.shape[1]
    for field in reversed(range(n_fields)):
        stop = tokens.stop[document, field]
        for at in range(tokens.start[document, field], stop):
            flags = tokens.flags[at]
            paired = flags & UNSPACED and at + 1 < stop and tokens.flags[at + 1] & (UNSPACED | AFTER_STOP) == UNSPACED
            sign = "@" if flags & MENTION else "#" if flags & HASHTAG else ""
            terms[field, sign + spell_span(tokens, at, at + 2 if paired else at + 1)] = None
            if len(terms) > _WORDS_TRIED:
                break
    texts = [[term if its_field == field else "" for its_field, term in terms] for field in range(n_fields)]
    alone, bags = locator.candidates(texts), locator.vocabulary.bags(tokenise(texts, locator.alphabet))
    closeness = _closeness(locator.sites, alone.xyz_km.transpose(0, 2, 1), answer)
    nearby = (combiner.masses(alone).sum(axis=1) * closeness).sum(axis=1) + _LEAST_MASS
    known = np.flatnonzero(bags.unknown_share == 0)
    nearby[known[bags.concentration[bags.start[known]] < _LEAST_CONCENTRATION]] = 0
    spellings, best_first = [term for _, term in terms], np.argsort(-nearby, kind="stable")
    return [spellings[term] for term in best_first if nearby[term] > _LEAST_LIFT * nearby[0]]
