"""The words and place names that led to an answer."""

from collections.abc import Callable

import numpy as np

from geovw.blend.mixture import masses
from geovw.evidence.sites import Region
from geovw.features.tokens import AFTER_STOP, HASHTAG, MENTION, UNSPACED, Tokens, tokenise
from geovw.model.locator import Combiner, Locator

N_WORDS = 5
_WORDS_TRIED = 200
_LEAST_LIFT, _LEAST_CONCENTRATION = 1.5, 0.15


def explain(locator: Locator, combiner: Combiner, tokens: Tokens, region: Region, site: np.ndarray) -> list[list[str]]:
    """For each document: the words that best favour its answer, then the names of places about the answer.

    A word's favour is how much likelier the answer's surroundings are for a text of that word alone than for none.
    """
    sites = locator.sites
    reach_km = sites.scales_km[3]

    def closeness(xyz_km: np.ndarray, answer: int) -> np.ndarray:
        return 1 / (1 + np.square(xyz_km - sites.xyz_km[answer]).sum(axis=-1) / reach_km**2) ** 2

    words, names = [], []
    proposals = dict(zip(locator.evidence, locator.propose(tokens, region)[1], strict=True))
    for document, answer in enumerate(site):
        found: list[str] = []
        if "places" in proposals and answer >= 0:
            places, (_, votes, spans) = proposals["places"].site[document], proposals["places"].notes
            relevant = (places >= 0) & (
                (votes[document] * closeness(sites.xyz_km[places], answer) > 0.2) | (places == answer)
            )
            found = [_spell(tokens, range(*span)).title() for span in spans[document, relevant]]
        names.append("; ".join(list(dict.fromkeys(found))[:N_WORDS]))
        favouring = _favouring(locator, combiner, tokens, document, lambda xyz, at=answer: closeness(xyz, at))
        words.append("; ".join(favouring) if answer >= 0 else "")
    return [words, names]


def _spell(tokens: Tokens, span: range) -> str:
    return "".join(" " * (not tokens.flags[at] & UNSPACED) + tokens.spell(tokens.word[at]) for at in span).strip()


def _favouring(locator: Locator, combiner: Combiner, tokens: Tokens, document: int, closeness: Callable) -> list[str]:
    terms: dict[tuple[int, str], None] = {(0, ""): None}
    n_fields = tokens.start.shape[1]
    for field in reversed(range(n_fields)):
        stop = tokens.stop[document, field]
        for at in range(tokens.start[document, field], stop):
            flags = tokens.flags[at]
            paired = flags & UNSPACED and at + 1 < stop and tokens.flags[at + 1] & (UNSPACED | AFTER_STOP) == UNSPACED
            sign = "@" if flags & MENTION else "#" if flags & HASHTAG else ""
            terms[field, sign + _spell(tokens, range(at, at + 1 + bool(paired)))] = None
            if len(terms) > _WORDS_TRIED:
                break
    columns = [[term if its_field == field else "" for its_field, term in terms] for field in range(n_fields)]
    term_tokens = tokenise(columns, locator.alphabet)
    alone, bags = locator.examine(term_tokens, locator.everywhere), locator.vocabulary.bags(term_tokens)
    mass = masses(combiner.blend, alone.evidence, alone.preference).sum(axis=1)
    nearby = (mass * closeness(alone.xyz_km.transpose(0, 2, 1))).sum(axis=1) + 0.01
    # A word that is used everywhere still shifts the odds a little, but by chance.
    known = np.flatnonzero(bags.unknown_share == 0)
    nearby[known[bags.concentration[bags.start[known]] < _LEAST_CONCENTRATION]] = 0
    spellings = [term for _, term in terms]
    best_first = np.argsort(-nearby, kind="stable")
    return list(dict.fromkeys(spellings[i] for i in best_first if nearby[i] > _LEAST_LIFT * nearby[0]))[:N_WORDS]
