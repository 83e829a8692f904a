"""Champions as ONNX models, which act without evoarena."""

from evoarena.errors import import_extra

import_extra("onnx", "onnx")

from evoarena.export.model import signature, to_onnx  # noqa: E402

__all__ = ["signature", "to_onnx"]
