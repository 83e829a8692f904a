"""What both HTML pages are made of: figures, score bars and the templates."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from PIL import Image

from evoarena import stored
from evoarena.drawing import colours
from evoarena.report.gif import Gif
from evoarena.training.results import decimals

_MEDIA_TYPES = {".gif": "image/gif", ".png": "image/png", ".svg": "image/svg+xml"}


class Figure(NamedTuple):
    file_name: str
    content: bytes
    title: str
    caption: str

    @classmethod
    def of(cls, name: str, picture: Any, title: str, caption: str = "") -> "Figure":
        if isinstance(picture, Gif):
            return cls(f"{name}.gif", picture.content, title, caption)
        if isinstance(picture, Image.Image):
            content = io.BytesIO()
            picture.save(content, "PNG", compress_level=3)
            return cls(f"{name}.png", content.getvalue(), title, caption)
        return cls(f"{name}.svg", picture._repr_svg_().encode(), title, caption)

    @property
    def address(self) -> str:
        return data_address(self.content, Path(self.file_name).suffix)


def data_address(content: bytes, suffix: str) -> str:
    return f"data:{_MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"


def score_bars(rows: Sequence[tuple[str, Mapping[str, Any], str]]) -> list[dict[str, Any]]:
    """From (label, score, colour), bars on one axis that includes zero. Places are percentages."""
    ends = [
        0,
        *(
            value
            for _, score, _ in rows
            for value in (score["low"], score["high"], *score.get("by_seed", ()))
        ),
    ]
    lowest, spread = min(ends), max(ends) - min(ends) or 1
    digits = min(decimals(score) for _, score, _ in rows)

    def place(value: float) -> float:
        return round(100 * (value - lowest) / spread, 2)

    return [
        {
            "label": label,
            "colour": colour,
            "bar": sorted([place(0), place(score["mean"])]),
            "interval": [place(score["low"]), place(score["high"])],
            "seeds": [place(value) for value in score.get("by_seed", ())],
            **{key: f"{score[key]:,.{digits}f}" for key in ("mean", "low", "high")},
        }
        for label, score, colour in rows
    ]


def write_page(path: Path, template: str, **content: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template(template).render(colours=colours, **content)
    stored.write_bytes(path, page.encode(errors="replace"))
