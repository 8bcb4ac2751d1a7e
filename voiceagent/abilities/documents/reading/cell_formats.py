"""Writes a spreadsheet's value as its cell's format shows it."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

# These two follow the reader's own country, which the file does not name. Year first cannot be mistaken.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_DATE_TOKEN = re.compile(rf"{_LITERAL}|am/pm|y+|m+|d+|h+|s+|.", re.IGNORECASE)
_NUMBER_TOKEN = re.compile(rf"{_LITERAL}|general|.", re.IGNORECASE)
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?")


def as_shown(value: object, code: str) -> str:
    sections = re.findall(rf"(?:{_LITERAL}|[^;])+", _LOCAL.get(code, code)) or ["General"]
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return "-" * (value.days < 0) + f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in code.lower())
    if isinstance(value, time):
        return _moment(datetime.combine(date(1900, 1, 1), value), sections[0])
    if isinstance(value, date):
        return _moment(value if isinstance(value, datetime) else datetime.combine(value, time()), sections[0])
    return _number(value, sections) if isinstance(value, int | float) else str(value)


def _literal(token: str) -> str:
    if token[0] == "[":  # a colour, a condition, or a currency and its country
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return "" if token[0] in "_*" else token.strip('"').removeprefix("\\")


def _moment(value: datetime, code: str) -> str:
    tokens = _DATE_TOKEN.findall(code)
    fields = [(at, token.lower()) for at, token in enumerate(tokens) if token[0] in "ymdhsYMDHS"]
    if not fields:
        return value.isoformat(" ", "minutes")
    hour = (value.hour % 12 or 12) if "am/pm" in code.lower() else value.hour
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
    shown = [f"{value:%p}" if token.lower() == "am/pm" else _literal(token) for token in tokens]
    order = " " + "".join(name[0] for _, name in fields) + " "
    for place, (at, name) in enumerate(fields):
        is_minutes = order[place] == "h" or order[place + 2] == "s"
        numbers = {"y": value.year, "m": value.minute if is_minutes else value.month, "d": value.day, "h": hour}
        number = numbers.get(name[0], value.second)
        shown[at] = value.strftime(names[name[:4]]) if name[:4] in names else f"{number:0{len(name)}}"
    return "".join(shown).strip()


def _section_for(value: float, sections: list[str]) -> tuple[str, str]:
    """With the sign, unless the section has its own way to show one."""
    sign = "-" * (value < 0)
    tests = [re.search(r"\[(<=|>=|<>|[<>=])(-?\d+\.?\d*)\]", section) for section in sections]
    if any(tests):
        pairs = zip(sections, tests, strict=True)
        return next((one for one, test in pairs if not test or _TESTS[test[1]](value, float(test[2]))), "General"), sign
    if sign and len(sections) > 1:  # red and brackets cannot be heard
        return (sections[1], "") if re.search(r"-(?![^\[]*\])", sections[1]) else (sections[0], sign)
    return sections[0], sign


def _number(value: float, sections: list[str]) -> str:
    code, sign = _section_for(value, sections)
    tokens = _NUMBER_TOKEN.findall(code)
    plain = f"{abs(value):.15g}"
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return sign + "".join(plain if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    if "E" in tokens or "e" in tokens:
        return sign + plain
    start, end = places[0] - (tokens[places[0] - 1] == "."), places[-1] + 1
    if "/" in tokens[start:] and "?" in tokens:
        whole, part = divmod(Fraction(plain).limit_denominator(100), 1)
        return sign + " ".join(str(one) for one in (whole, part) if one) or "0"
    amount = Decimal(plain) * 100 ** tokens.count("%")
    while tokens[end : end + 1] == [","]:  # in thousands
        amount, end = amount / 1000, end + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[end:]))
    return (sign + before + _digits(amount, tokens[start:end]) + after).strip()


def _digits(amount: Decimal, tokens: list[str]) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    left, right = tokens[:point], [token for token in tokens[point:] if token in _DIGITS]
    rounded = amount.quantize(Decimal(10) ** -len(right), ROUND_HALF_UP, Context(prec=1000))
    whole, _, decimals = f"{rounded:f}".partition(".")
    whole, decimals = whole.zfill(left.count("0")), decimals.rstrip("0").ljust(right.count("0"), "0")
    if "," in left:
        whole = f"{int(whole):,}"
    else:  # from the right, among any dashes and spaces, as in a phone number
        digits = list(whole)
        placed = [(digits or [""]).pop() if token in _DIGITS else _literal(token) for token in reversed(left)]
        whole = "".join([*digits, *reversed(placed)])
    return whole + f".{decimals}" * bool(decimals)
