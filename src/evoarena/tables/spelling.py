"""How one cell spells a number, a yes or a no, or nothing at all."""

import re
from dataclasses import dataclass

from evoarena.tables.table import fold

EMPTY = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "\\n", "?", ".", "-", "--"}
    | {"\N{EN DASH}", "\N{EM DASH}"}
)
# These can be real categories, but never numbers or dates.
NO_VALUE = EMPTY | {"none", "missing", "unknown", "nat"}
YES = frozenset({"yes", "y", "true", "t", "ja", "wahr", "oui", "vrai", "sí", "si", "1", "1.0"})
NO = frozenset({"no", "n", "false", "f", "nein", "nee", "falsch", "non", "faux", "0", "0.0"})

CURRENCY_SIGNS = "$¢£¥\u20a0-\u20c0\uffe5"
_CURRENCY = (
    rf"(?:[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|BRL|SEK|NOK|DKK|PLN|CZK"
    r"|NZD|ZAR|MXN|SGD|HKD|KRW|TRY|RUB|HUF|RON|ILS|AED|SAR|THB|MYR|IDR|PHP|NGN|KES|EGP|ARS|CLP|COP|UAH"
    r"|kr\.?|Rs\.?|Rp\.?|S?Fr\.?|RM?|zł|Kč)"
)
_SIGNS_OF_CODES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_NUMBER = re.compile(
    rf"""\s* (?:'|(?P<formula>="))?  # the ways to make a spreadsheet keep a number as text
    (?P<open>\()? (?P<sign>[-+])? \s* (?P<before>{_CURRENCY})? \s* (?P<late_sign>[-+(])?
    (?P<whole> (?P<digits>[.,]?\d(?:[\d.,]|[ '](?=\d))*+) (?P<exponent>[eE][-+]?\d+)? )
    (?: (?<=[.,])[-\u2014]{{1,2}} | (?P<last_sign>-) )? \s*  # the dash of 450.- stands for no cents
    (?: (?P<after>{_CURRENCY}) | (?P<unit>%|(?!(?:st|nd|rd|th)\b|.*\d\d)(?:°|[^\W\d_])[\w/. ]{{0,11}}) )??
    \s* (?: (?:/|per[ ]) \s* (?P<per>(?!.*\d\d)[^\W\d_][\w. ]{{0,11}}) )?
    \s* (?P<close>\))? (?(formula)") \s*""".replace(r"\s*", r"\s*+"),
    re.VERBOSE,
)
_ACCOUNTING_ZERO = re.compile(rf"(?P<before>{_CURRENCY})\s*-|-\s*(?P<after>{_CURRENCY})")
_LIKE_A_CODE = re.compile(r"\s*RM?\d\d?(?:[A-Za-z]\w*)?\s*")  # R2 is seldom two rand
_DIGITS_BY_DECIMAL_MARK = {
    mark: re.compile(
        # Thousands come in threes, or in India's twos before the last three.
        rf"(?:\d*|[1-9]\d{{0,2}}([{other} '])(?:\d{{3}}\1)*\d{{3}}|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)(?={end}))"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, other, end in ((".", ",", r"\.|$"), (",", ".", "(?!)"))
}
_LOOK_ALIKES = {
    "\N{NO-BREAK SPACE}": " ",
    "\N{NARROW NO-BREAK SPACE}": " ",
    "\N{THIN SPACE}": " ",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{FULLWIDTH FULL STOP}": ".",
    "\N{FULLWIDTH HYPHEN-MINUS}": "-",
}


@dataclass(frozen=True)
class NumberSpelling:
    span: slice  # of the digits and exponent
    sign: int  # 0 for a zero that is written without digits
    decimal_marks: frozenset[str]  # those under which the digits make sense
    has_mark: bool
    unit: str

    @property
    def is_ambiguous(self) -> bool:
        return self.has_mark and len(self.decimal_marks) == 2


def plain_punctuation(text: str) -> str:
    for typographic, plain in _LOOK_ALIKES.items():
        text = text.replace(typographic, plain)
    return text


def number_spelling(cell: str) -> NumberSpelling | None:
    cell = plain_punctuation(cell)
    match = _NUMBER.fullmatch(cell)
    if not match:
        zero = _ACCOUNTING_ZERO.fullmatch(cell.strip())
        return NumberSpelling(slice(0), 0, frozenset(".,"), False, _unit(zero)) if zero else None
    signs = [sign for sign in match.group("open", "sign", "late_sign", "last_sign") if sign]
    digits = match["digits"]
    marks = frozenset(mark for mark, form in _DIGITS_BY_DECIMAL_MARK.items() if form.fullmatch(digits))
    if not marks or len(signs) > 1 or ("(" in signs) != bool(match["close"]):
        return None
    return NumberSpelling(
        span=slice(*match.span("whole")),
        sign=-1 if signs and signs != ["+"] else 1,
        decimal_marks=marks,
        has_mark="." in digits or "," in digits,
        unit=_unit(match),
    )


def _unit(match: re.Match[str]) -> str:
    parts = match.groupdict()
    unit = (parts.get("unit") or parts["before"] or parts["after"] or "").strip()
    return _SIGNS_OF_CODES.get(unit, unit) + (f"/{parts['per'].strip()}" if parts.get("per") else "")


def singular(unit: str) -> str:
    """The same for "year" and "years", but not for "m" and "ms"."""
    return re.sub(r"(?<=ch)es$|(?<=[a-z]{2})s$", "", unit)


def is_like_a_code(cell: str) -> bool:
    return _LIKE_A_CODE.fullmatch(cell) is not None


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def is_word(unit: str) -> bool:
    return unit not in ("", "%") and not is_currency(unit)


def is_number(cell: str) -> bool:
    spelling = number_spelling(cell)
    return spelling is not None and not is_word(spelling.unit) and not is_like_a_code(cell)


def yes_or_no(label: str) -> str | None:
    key = fold(label)
    return "yes" if key in YES else "no" if key in NO else None
