"""The whole way from a few texts to their answers."""

from typing import NamedTuple

import numpy as np

from geovw.blend.combiner import Answers, Combiner
from geovw.evidence.area import Area
from geovw.evidence.base import Texts
from geovw.evidence.region import Region
from geovw.geo.sphere import NEAR_KM
from geovw.model.explain import favouring_words, place_names
from geovw.model.locator import Locator
from geovw.model.priors import chance_within, in_area


class Request(NamedTuple):
    region: Region
    area: Area | None = None
    top: int = 1
    near_km: float = NEAR_KM
    explain_from: float | None = None
    """The least confidence of an answer that is to be explained."""


def locate(locator: Locator, combiner: Combiner, request: Request, texts: Texts) -> Answers:
    query, proposals = locator.propose(texts, request.region, request.area)
    candidates = locator.described(query, proposals)
    mass = combiner.masses(candidates)
    familiarity = combiner.fall_back(candidates, mass)
    if request.area is not None:
        candidates, mass = in_area(request.area, locator.sites, candidates, mass, familiarity.strangeness)
    answers = combiner.answer_from(candidates, mass, familiarity, request.top, request.near_km)
    if request.region is not locator.everywhere:
        free = locator.candidates(texts)
        combiner.fall_back(free, free_mass := combiner.masses(free))
        answers = answers._replace(
            confidence=answers.confidence * chance_within(request.region, locator.tree, free, free_mass)[:, None]
        )
    if request.explain_from is None:
        return answers
    site = np.where(answers.confidence[:, 0] >= request.explain_from, answers.site[:, 0], -1)
    reasons = [favouring_words(locator, query, site), place_names(locator, query, proposals, site)]
    return answers._replace(reasons=np.array(reasons, object).T)
