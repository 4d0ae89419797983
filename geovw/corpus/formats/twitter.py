"""Tweets as JSON: API v1.1, API v2 (responses, flattened or bare), X archives and WNUT 2016's files, in any mixture.

A tweet's `place` is the answer, so it is never decoded.
"""

from collections.abc import Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from xml.sax.saxutils import unescape

from msgspec import Struct

from geovw.corpus.formats.json_records import decoder, json_items, records_prefix
from geovw.corpus.formats.source import BadRecord, Batches, NotADocument, Record, Source, Unusable, point
from geovw.corpus.streams import text_lines
from geovw.corpus.values import cell_text

FIELDS = (
    "user_location",
    "user_description",
    "time_zone",
    "lang",
    "screen_name",
    "reply_to",
    "followers",
    "following",
    "retweet",
)


class Present(Struct):
    """An object whose presence is all that matters."""


class Metrics(Struct):
    followers_count: int | None = None
    following_count: int | None = None


class User(Struct):
    id: str | int | None = None
    id_str: str | None = None
    screen_name: str | None = None
    username: str | None = None
    location: str | None = None
    description: str | None = None
    time_zone: str | None = None
    lang: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    public_metrics: Metrics | None = None


class LonLat(Struct):
    coordinates: tuple[float, float] | None = None


class Geo(Struct):
    coordinates: tuple[float, float] | LonLat | None = None
    """Latitude first as v1.1's bare pair, but longitude first as v2's object."""


class LongText(Struct):
    full_text: str | None = None
    text: str | None = None


class Reference(Struct):
    type: str | None = None


class Includes(Struct):
    users: list[User] = []


class Tweet(Struct):
    """Every shape of record at once: a tweet of either API, a response around tweets, or a notice."""

    id: str | int | None = None
    id_str: str | None = None
    hashed_tweet_id: str | None = None
    hashed_user_id: str | None = None
    created_at: str | None = None
    lang: str | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: LongText | None = None
    note_tweet: LongText | None = None
    coordinates: LonLat | None = None
    geo: Geo | None = None
    user: User | None = None
    author: User | None = None
    author_id: str | int | None = None
    in_reply_to_screen_name: str | None = None
    in_reply_to_user: User | None = None
    in_reply_to_user_id: str | int | None = None
    retweeted_status: Present | None = None
    referenced_tweets: list[Reference] | None = None

    data: "list[Tweet] | Tweet | None" = None
    statuses: "list[Tweet] | None" = None
    results: "list[Tweet] | None" = None
    tweets: "list[Tweet] | None" = None
    tweet: "Tweet | None" = None
    search_metadata: Present | None = None
    includes: Includes | None = None
    meta: Present | None = None
    errors: list[Present] | None = None

    delete: Present | None = None
    limit: Present | None = None
    scrub_geo: Present | None = None
    status_withheld: Present | None = None
    user_withheld: Present | None = None
    disconnect: Present | None = None
    warning: Present | None = None


NOTICES = ("limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning")
NOBODY = User()


def read(source: Source) -> Batches:
    return source.documents(lambda tweet: _document(tweet, source.located_only), FIELDS, _tweets(source))


def _tweets(source: Source) -> Iterator[tuple[int, Tweet | BadRecord]]:
    """Each record's tweets, with the users of a v2 response joined to them, or what is wrong with the record."""
    decode, prefix = decoder(Tweet), records_prefix(source)
    records = text_lines(source.path, source.settings.encoding) if prefix is None else json_items(source, prefix)
    for number, record in records:
        try:
            outer = decode(record)
        except BadRecord as fault:
            yield number, fault
            continue
        if not (inner := outer.data or outer.statuses or outer.results or outer.tweets or outer.tweet):
            yield number, outer
            continue
        users = {user.id: user for user in outer.includes.users} if outer.includes else {}
        for tweet in inner if isinstance(inner, list) else [inner]:
            tweet.author = tweet.author or users.get(tweet.author_id)
            tweet.in_reply_to_user = tweet.in_reply_to_user or users.get(tweet.in_reply_to_user_id)
            yield number, tweet


def _document(tweet: Tweet | BadRecord, located_only: bool) -> Record:
    if isinstance(tweet, BadRecord):
        raise tweet
    long = tweet.extended_tweet or tweet.note_tweet
    text = (long and (long.full_text or long.text)) or tweet.full_text or tweet.text
    if text is None:
        raise _why_no_tweet(tweet)
    record = point(*_lat_lon(tweet), required=located_only)
    user = tweet.user or tweet.author or NOBODY
    metrics = user.public_metrics or Metrics(user.followers_count, user.friends_count)
    retweet = tweet.retweeted_status or any(other.type == "retweeted" for other in tweet.referenced_tweets or ())
    return record | {
        "id": cell_text(tweet.hashed_tweet_id or tweet.id_str or tweet.id or tweet.hashed_user_id),
        "text": unescape(text),
        "user": cell_text(tweet.hashed_user_id or user.id_str or user.id or tweet.author_id or user.screen_name),
        "date": _date(tweet.created_at) if tweet.created_at else None,
        "user_location": user.location,
        "user_description": user.description,
        "time_zone": user.time_zone,
        "lang": tweet.lang or user.lang,
        "screen_name": user.screen_name or user.username,
        "reply_to": tweet.in_reply_to_screen_name or (tweet.in_reply_to_user or NOBODY).username,
        "followers": cell_text(metrics.followers_count),
        "following": cell_text(metrics.following_count),
        "retweet": "true" if retweet else "false",
    }


def _why_no_tweet(record: Tweet) -> Exception:
    if record.delete:
        return NotADocument("a delete notice")
    if any(getattr(record, notice) for notice in NOTICES):
        return NotADocument("a stream notice")
    if record.meta or record.errors or record.search_metadata:
        return NotADocument("a response without tweets")
    return BadRecord("JSON that is not a tweet")


def _lat_lon(tweet: Tweet) -> tuple[float | None, float | None]:
    position = tweet.coordinates or (tweet.geo.coordinates if tweet.geo else None)
    if isinstance(position, tuple):
        return position
    if position and position.coordinates:
        lon, lat = position.coordinates
        return lat, lon
    return None, None


def _date(created_at: str) -> datetime:
    """v2 writes ISO 8601. v1.1 writes English names, which `strptime` would read in the system's language."""
    try:
        return datetime.fromisoformat(created_at) if created_at[0].isdigit() else parsedate_to_datetime(created_at)
    except (ValueError, OverflowError):
        raise Unusable("an unreadable created_at") from None
