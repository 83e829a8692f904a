"""What loading a NEAT config turned up, gathered so that all problems are reported at once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from evoarena.errors import UserError

_MOST_PROBLEMS_SHOWN = 30
_LONGEST_QUOTE = 60


@dataclass
class Findings:
    config_name: str
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def report(self, say: Callable[[str], None]) -> None:
        """Raise the problems if there are any. Otherwise say each note, once."""
        if self.problems:
            count = len(self.problems)
            lines = self.problems[:_MOST_PROBLEMS_SHOWN]
            if count > len(lines):
                lines.append(f"... and {count - len(lines)} more.")
            amount = "a problem" if count == 1 else f"{count} problems"
            raise UserError("\n  ".join([f"The NEAT config {self.config_name} has {amount}:", *lines]))
        for note in dict.fromkeys(self.notes):
            say(f"NEAT config: {note}")


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")
