"""The coordinate space that an agent points in, and the pictures that it sees."""

import re
from dataclasses import dataclass
from io import BytesIO
from typing import Literal

from PIL import Image

from cua_harness.basics.errors import ActionError, UsageError

Size = tuple[int, int]
Coordinates = Literal["pixels", "0-999"] | Size
"""The viewport's pixels, a 1000 by 1000 grid, or the size to which screenshots are scaled."""
VIEWPORT = (1280, 800)


def _check_size(size: object, what: str) -> None:
    if not (isinstance(size, tuple) and len(size) == 2 and all(type(n) is int and 200 <= n <= 4096 for n in size)):
        raise UsageError(f"{what} must be a (width, height) tuple of whole numbers from 200 to 4096, not {size!r}.")


def parse_coordinates(text: str) -> Coordinates:
    if match := re.fullmatch(r"([0-9]{1,5})x([0-9]{1,5})", text):
        return int(match[1]), int(match[2])
    if text not in ("pixels", "0-999"):
        raise UsageError(f"Coordinates are pixels, 0-999, or a size such as 1024x640, not {text!r}.")
    return "pixels" if text == "pixels" else "0-999"


def blank_png(size: Size) -> bytes:
    return _png(Image.new("RGB", size, "white"), size)


def _png(image: Image.Image, size: Size) -> bytes:
    image.resize(size, Image.Resampling.LANCZOS).save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


@dataclass(frozen=True)
class Space:
    viewport: Size = VIEWPORT
    coordinates: Coordinates = "pixels"

    def __post_init__(self) -> None:
        _check_size(self.viewport, "The viewport")
        if self.coordinates not in ("pixels", "0-999"):
            _check_size(self.coordinates, 'Coordinates other than "pixels" and "0-999"')

    @property
    def picture(self) -> Size:
        return self.coordinates if isinstance(self.coordinates, tuple) else self.viewport

    @property
    def extent(self) -> Size:
        return (1000, 1000) if self.coordinates == "0-999" else self.picture

    def to_pixels(self, x: float, y: float) -> tuple[float, float]:
        return x * self.viewport[0] / self.extent[0], y * self.viewport[1] / self.extent[1]

    def from_pixels(self, x: float, y: float) -> tuple[int, int]:
        return round(x * self.extent[0] / self.viewport[0]), round(y * self.extent[1] / self.viewport[1])

    def point(self, x: float | None, y: float | None) -> tuple[float, float]:
        """A point in the viewport's pixels; a missing coordinate means the centre."""
        width, height = self.extent
        x, y = width / 2 if x is None else x, height / 2 if y is None else y
        if not (0 <= x < width and 0 <= y < height):
            raise ActionError(f"({x:g}, {y:g}) is off the screen: x runs from 0 to {width - 1}, y to {height - 1}.")
        if x <= 1 and y <= 1 and (x % 1 or y % 1):
            raise ActionError(
                f"({x:g}, {y:g}) looks like fractions of the screen. x runs from 0 to {width - 1}, y to {height - 1}."
            )
        return self.to_pixels(x, y)

    def fit(self, png: bytes) -> bytes:
        return png if self.picture == self.viewport else _png(Image.open(BytesIO(png)), self.picture)

    def box(self, region: tuple[float, float, float, float]) -> tuple[int, int, int, int]:
        left, top, right, bottom = region
        if not (0 <= left <= right - 8 <= self.extent[0] - 8 and 0 <= top <= bottom - 8 <= self.extent[1] - 8):
            raise ActionError("A region is [left, top, right, bottom], on the screen and at least 8 wide and high.")
        x0, y0, x1, y1 = map(round, (*self.to_pixels(left, top), *self.to_pixels(right, bottom)))
        return x0, y0, x1, y1

    def enlarge(self, png: bytes, box: tuple[int, int, int, int]) -> bytes:
        part = Image.open(BytesIO(png)).crop(box)
        scale = min(self.picture[0] / part.width, self.picture[1] / part.height)
        return _png(part, (max(1, round(part.width * scale)), max(1, round(part.height * scale))))
