"""Reads the text of a NEAT config as people write it, and writes it as neat-python wants it.

ConfigParser stops at the first fault, forgets line numbers and joins an indented key to the line above.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evoarena.errors import UserError, nearest
from evoarena.neat.config_findings import Findings, quoted
from evoarena.neat.config_keys import (
    GENOME,
    KEY_TABLE,
    KEYS,
    SECTIONS,
    BadValue,
    Values,
    as_text,
    section_values,
)

_COMMENT = re.compile(r"#|(?:^|(?<=\s))(?:;|//)")
_HEADER = re.compile(r"\[([^\[\]=,]+)\]")
_ASSIGNMENT = re.compile(r"([^=:]+)[=:](.*)")
_REFERENCE = re.compile(r"%\((\w+)\)s")
_BEFORE_ANY_SECTION = ""

_PRE_09_SECTIONS = {"phenotype", "genetic", "genotype_compatibility"}
_SPIKING_KEYS = {"a_init_mean", "b_init_mean", "c_init_mean", "d_init_mean"}
# What scripts and forks of neat-python keep in the config for their own run loop.
_RUN_LOOP_KEY = re.compile(r"((max|num|n)_)?(generations|episodes|workers)|episode_reps|environment")


@dataclass
class _Line:
    number: int
    key: str | None  # None if the line is not `key = value`
    text: str


@dataclass
class _Section:
    title: str
    lines: list[_Line] = field(default_factory=list)

    @property
    def keys(self) -> set[str]:
        return {line.key for line in self.lines if line.key}


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _takes_list(key: str | None) -> bool:
    return key is not None and key.endswith("_options")


def _split(text: str, findings: Findings) -> dict[str, _Section]:
    """The file's sections by their plain names, with a repeated section joined to the first."""
    section = _Section(_BEFORE_ANY_SECTION)
    sections = {_BEFORE_ANY_SECTION: section}
    for number, raw in enumerate(unicodedata.normalize("NFKC", text).splitlines(), 1):
        content, *comment = _COMMENT.split(raw, maxsplit=1)
        if not (content := content.strip()):
            continue
        if header := _HEADER.fullmatch(content):
            section = sections.setdefault(_plain(header[1]), _Section(header[1].strip()))
        elif assignment := _ASSIGNMENT.fullmatch(content):
            section.lines.append(_Line(number, _plain(assignment[1]), assignment[2]))
            if comment:
                findings.notes.append("Removed the comments after values.")
        elif raw[0].isspace() and section.lines and _is_continued(section.lines[-1]):
            section.lines[-1].text += f" {content}"
        else:
            section.lines.append(_Line(number, None, content))
    return sections


def _is_continued(line: _Line) -> bool:
    return _takes_list(line.key) or not line.text.strip()


def _refuse_other_formats(sections: dict[str, _Section], name: str) -> None:
    if _PRE_09_SECTIONS & sections.keys() and _plain(GENOME) not in sections:
        raise UserError(
            f"The NEAT config {name} is in the format from before neat-python 0.9 ([phenotype], [genetic]), "
            f"whose settings mean other things. Move its values to a config with [NEAT] and [{GENOME}]."
        )
    if not any(section.keys & KEYS for section in sections.values()):
        raise UserError(
            f"{name} is not a NEAT config: it has no setting of neat-python, "
            "such as `pop_size = 150` under [NEAT]."
        )


def _refuse_spiking(genome: _Section, name: str) -> None:
    if _plain(genome.title) == "izgenome" or genome.keys >= _SPIKING_KEYS:
        raise UserError(
            f"The NEAT config {name} is for a spiking (Izhikevich) network, which evoarena does not run. "
            f"Use a config with a [{GENOME}] section: feed_forward = False gives a network with memory."
        )


def _stands_for(section: _Section, standard: str) -> bool:
    """Whether the section is `standard` misspelt, or named after a user's subclass."""
    keys = section.keys
    belonging = {key for key in keys & KEYS if KEY_TABLE[key].section == standard}
    title = _plain(section.title).replace("_", "")
    return (
        title.endswith(standard.lower().removeprefix("default"))
        or bool(difflib.get_close_matches(title, [standard.lower()], cutoff=0.9))
        or 2 * len(belonging - {"seed"}) > len(keys)  # a script's own section may well hold a seed
    )


def _sections_to_read(sections: dict[str, _Section], findings: Findings) -> dict[str, _Section]:
    """The sections that are neat-python's, by their standard names."""
    others = dict(sections)
    chosen = {
        name: others.pop(_plain(name)) for name in (_BEFORE_ANY_SECTION, *SECTIONS) if _plain(name) in others
    }
    for standard in (name for name in SECTIONS if name not in chosen):
        candidates = [name for name, section in others.items() if _stands_for(section, standard)]
        titles = " and ".join(f"[{others[name].title}]" for name in candidates)
        if len(candidates) > 1:
            findings.problems.append(f"{titles} could each be [{standard}]. Give that name to one of them.")
        elif candidates:
            chosen[standard] = others.pop(candidates[0])
            findings.notes.append(f"Read {titles} as [{standard}].")
    if others:
        titles = ", ".join(f"[{section.title}]" for section in others.values())
        findings.notes.append(f"Ignored {titles}, which NEAT does not use.")
    return chosen


def _is_harmless(key: str, standard: str) -> bool:
    if _RUN_LOOP_KEY.fullmatch(key):
        return True
    # neat-python lets any key pass in the genome section, so there only a likely misspelling is refused.
    return standard == GENOME and not difflib.get_close_matches(key, KEYS, n=1)


def _settings(section: _Section, standard: str, findings: Findings) -> Iterator[tuple[str, str, str]]:
    """The place, key and text of each line that sets a key of neat-python."""
    texts = {line.key: line.text.strip() for line in section.lines}
    referred_to = {_plain(name) for line in section.lines for name in _REFERENCE.findall(line.text)}
    for line in section.lines:
        place, key = f"line {line.number}", line.key
        if key is None:
            findings.problems.append(f"{place}: {quoted(line.text)} is not `key = value` or a [section].")
        elif key in KEYS:
            if (home := KEY_TABLE[key].section) != standard:
                findings.notes.append(f"Moved {key} to [{home}].")
            # ConfigParser's %(key)s, which neat-python leaves switched on.
            yield place, key, _REFERENCE.sub(lambda found: texts.get(_plain(found[1]), found[0]), line.text)
        elif key in referred_to:
            continue
        elif _is_harmless(key, standard):
            findings.notes.append(f"Ignored {key}, which is not a setting of neat-python.")
        else:
            findings.problems.append(_unknown_key(place, key))


def _unknown_key(place: str, key: str) -> str:
    return f"{place}: unknown key {quoted(key)}. {nearest(key, KEY_TABLE)}"


def _parse(place: str, key: str, text: str, findings: Findings) -> object:
    """The key's value, or its default after a problem, so that the other checks can go on."""
    text = (text if _takes_list(key) else text.partition(";")[0]).strip().strip("\"'")
    try:
        return KEY_TABLE[key].parse(text)
    except BadValue as error:
        findings.problems.append(f"{place}: {key} is {quoted(text)}, but must be {error}")
        return KEY_TABLE[key].default


def read_values(text: str, overridden: Values, findings: Findings) -> Values:
    """The values that the text gives. An override can stand in for a bad one."""
    sections = _split(text, findings)
    _refuse_other_formats(sections, findings.config_name)
    chosen = _sections_to_read(sections, findings)
    if GENOME in chosen:
        _refuse_spiking(chosen[GENOME], findings.config_name)
    values: Values = {}
    places: dict[str, str] = {}
    for standard, section in chosen.items():
        for place, key, value_text in _settings(section, standard, findings):
            own_findings = Findings(findings.config_name) if key in overridden else findings
            value = _parse(place, key, value_text, own_findings)
            if key not in values:
                values[key], places[key] = value, place
            elif value == values[key]:
                own_findings.notes.append(f"Removed a repeat of {key}.")
            else:
                own_findings.problems.append(
                    f"{place}: {key} has another value on {places[key]}. Remove one of the two."
                )
    return values


def read_overrides(overrides: Mapping[str, object], findings: Findings) -> Values:
    values: Values = {}
    for name, value in overrides.items():
        if (key := _plain(name)) in KEYS:
            values[key] = _parse("--set", key, as_text(value), findings)
        else:
            findings.problems.append(_unknown_key("--set", key))
    return values


def write_values(values: Values) -> str:
    blocks = []
    for section in SECTIONS:
        own = section_values(values, section)
        lines = [f"{key} = {as_text(value)}\n" for key, value in own.items() if value is not None]
        blocks.append(f"[{section}]\n{''.join(lines)}")
    return "\n".join(blocks)
