"""Answering single texts at a high rate."""

import asyncio
from dataclasses import dataclass, field

import orjson
from anyio.to_thread import run_sync

from geovw.model.model import Columns, Model
from geovw.web.answering import values_of
from geovw.web.schema import OneText

# Up to here, locating a text holds up the event loop less than handing it to a thread and back would.
_QUICK_CHARACTERS = 5000


@dataclass
class _Group:
    rows: list[list[str | None]] = field(default_factory=list)
    answers: Columns | None = None


class SingleTexts:
    """Locates the texts that arrive in one turn of the event loop together.

    Most of a call's cost does not depend on the number of texts, so a busy server catches up, and an idle one waits
    for nothing. No Arrow table is made, since that too would cost more than the text.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._gathering: dict[tuple[int, float, float], _Group] = {}

    async def answer(self, asked: OneText) -> bytes:
        values = values_of(asked, self.model.fields, "fields")
        if asked.explain or asked.within or sum(len(value or "") for value in values) > _QUICK_CHARACTERS:
            answers, row = await run_sync(self._locate, [values], asked), 0
        else:
            answers, row = await self._in_company(values, asked)
        answer = {name: column[row] for name, column in answers.items()}
        return orjson.dumps({"id": "0" if asked.id is None else asked.id} | answer, option=orjson.OPT_SERIALIZE_NUMPY)

    async def _in_company(self, values: list[str | None], asked: OneText) -> tuple[Columns, int]:
        options = (asked.top, asked.min_confidence, asked.near_km)
        group = self._gathering.setdefault(options, _Group())
        row = len(group.rows)
        group.rows.append(values)
        await asyncio.sleep(0)
        if group.answers is None:
            self._gathering.pop(options, None)
            group.answers = self._locate(group.rows, asked)
        return group.answers, row

    def _locate(self, rows: list[list[str | None]], asked: OneText) -> Columns:
        return self.model.answer(list(zip(*rows, strict=True)), threads=1, **asked.for_model())[0]
