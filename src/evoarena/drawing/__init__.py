"""Drawing. A `Canvas` collects shapes, and Pillow or pygame paints them. Importing this loads neither."""

from evoarena.drawing import colours
from evoarena.drawing.canvas import Canvas

__all__ = ["Canvas", "colours"]
