"""The thresholds that shape an answer. A model keeps its own, so retuning these cannot change an old one."""

from typing import NamedTuple


class Limits(NamedTuple):
    passage_tokens: int = 1500
    """Names support each other within a passage, so its length bounds the work for each name."""
    short_field_tokens: int = 8
    """In a field this short, such as a profile's "portland or", capitals say little and the last word is tried."""
    common_zipf: float = 3.3
    common_zipf_without_capitals: float = 5.3
    often_capitalised: float = 0.4
    large_log_population: float = 13.1
    """A word in small letters is passed over if it is this common, with or without capitals around it; unless
    English often gives it a capital, or it names a place of half a million people."""
    known_zipf: float = 3.0
    """A word this frequent in some language is no misspelling."""
    uninflected_zipf: float = 5.8
    """A word this frequent in the text's language is no inflected name."""
    least_logit: float = -4.0
    """The first pass keeps a match with this logit of being a place name, which is a chance of about 2%."""
    namesakes: int = 24
    """A name keeps this many of its most prominent places, and as many again that lie in an area named nearby."""
    own_place_log_odds: float = 4.0
    """What a place from the user's own list has over its namesakes."""
    least_mention: float = 0.005
    least_share: float = 1e-4
    """A result leaves out a mention that is less likely, and a place with less than this share of its chance."""

    least_tagged: float = 0.45
    unlisted_worth: float = 0.4
    """A mention is tagged from this chance on. A place that the gazetteer lacks counts in part, being only guessed."""
    own_chance_bonus: float = 0.5
    borrowed_name_share: float = 0.1
    """Of places that are about as likely to be near the truth, the one that is likeliest to be meant is chosen. An area
    counts for this share under an alternate name."""
    halving_tokens: float = 100.0
    nearby_share: float = 0.95
    imagined_anchors: float = 0.1
    """A place that the gazetteer lacks is sought among the text's other places. Those that are so many tokens away
    count half. It lies near them this often at best, and less so the fewer they are."""
    outside_log_prior: float = -4.6
    """A place outside the user's region keeps 1% of its odds, so that "Tokyo" is not sure to be in Texas."""
    prior_reach_km: float = 300.0
    """A prior is read at a place's middle, which says little of a place that is much wider than this."""
    cells_power: float = 0.2
    greatest_log_lift: float = 6.0
    """A model's cells have read the same names as the scorer, so they are only partly believed, and within bounds."""
    with_text_share: float = 0.7
    """How often a name that the gazetteer lacks lies where its text does."""
