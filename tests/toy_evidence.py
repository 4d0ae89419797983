"""A whole kind of evidence: a text that has a telephone code is at the mean point of those that had it in training."""

import re
from typing import NamedTuple

import numpy as np

from geovw.evidence.base import Evidence, Proposal
from geovw.evidence.sites import OwnSites
from geovw.geo.sphere import centre
from geovw.runtime.compiled import numbered
from geovw.runtime.store import load, save


class Codes(NamedTuple):
    code: np.ndarray


def code_in(text):
    found = re.search(r"\+(\d+)", text or "")
    return int(found[1]) if found else -1


class DiallingCodes(Evidence):
    columns = {"has_code": 3.0}  # noqa: RUF012

    @classmethod
    def learn(cls, training, folder):
        codes = np.array([code_in(text) for posts in training.training_posts() for text in posts["text"]])
        known = np.unique(codes[codes >= 0])
        save(folder, "codes", Codes(known))
        return OwnSites(np.array([centre(training.training_degrees()[codes == code]) for code in known]))

    def __init__(self, parts, own_sites):
        super().__init__(parts, own_sites)
        codes = load(parts.folder, "codes", Codes).code.tolist()
        self.site_of = dict(zip(codes, range(own_sites.start, own_sites.stop), strict=True))

    def propose(self, query, earlier):
        site = np.array([self.site_of.get(code_in(text), -1) for text in query.texts[0]], np.int32).reshape(-1, 1)
        site[~query.region.has_site[site]] = -1
        return Proposal(site, np.full(site.shape, 10, np.float32), np.ones(site.shape, np.float32))

    def add_columns(self, query, proposal, pool, own, out):
        out[numbered(self.columns).has_code, :, own] = 1
