"""The look that all figures share, and turning one into a file's bytes."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

WIDTH_INCHES = 7.5
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    # Journals refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "geovw",
    # A dollar sign in a user's name for a system is not mathematics.
    "text.parse_math": False,
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Picture(NamedTuple):
    name: str
    caption: str
    svg: bytes

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"

    def write(self, folder: Path) -> None:
        (folder / f"{self.name}.svg").write_bytes(self.svg)


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save within this. The user's own matplotlibrc has no effect there."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def as_bytes(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=file_format, metadata=_UNDATED.get(file_format))
    return content.getvalue()


def picture(name: str, caption: str, figure: Figure) -> Picture:
    return Picture(name, caption, as_bytes(figure, "svg"))
