"""The command that turns a champion into an ONNX model."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import evoarena
from evoarena.cli.parsing import Champion


def export(
    run: Champion, out: Annotated[Path, Argument(metavar="OUT.onnx", help="The file to write.")]
) -> None:
    """Write an mlp, rnn or neat champion as an ONNX model: observations in, actions out, any memory second."""
    from evoarena.export import signature, to_onnx

    policy = evoarena.load(run)
    model = to_onnx(policy, out)
    print(f"Wrote {out}: {model.doc_string}", *signature(model), sep="\n  ")
    if policy.about.get("extras"):
        print(
            "Its observations are encoded as the env encodes them; the model's metadata has how, under extras."
        )
