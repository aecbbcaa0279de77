"""Rewriting consoles' transcripts and other languages' matrices as Python. Every line keeps its number."""

import re

_TYPOGRAPHY = str.maketrans("−–“”‘’\u00a0", "--\"\"'' ")  # noqa: RUF001
_PROMPT = re.compile(
    r"(?m)^[ \t]*(?:>{1,3}|\.{3}:?(?= )(?! *\])|\+(?= )|In ?\[[\d ]*\]:|Out ?\[\d*\]:|(?:julia|octave:\d+)>|```\w*) ?"
)
_C_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)")
_BRACES = re.compile(r"\{\s*+\{[^{}:;,]*+,[^{}:;]*+\}(?:\s*+,\s*+\{[^{}:;]*+\})*+[\s,]*+\}")
_DECLARATION = re.compile(
    r"(?m)(?:^|(?<=;))[ \t]*+(?:(?:[\w<>:]++|\[,*+\])++ ++){0,6}?(\w++) *+(?:\[\w*\])*+"
    r" *+=\s*+(?:new ++\w++(?: ?\[[\w,]*\](?!,))*\s*+)?(?=\[)"
)
_TYPE_SUFFIX = re.compile(r"(?<=[\d.])[fFdDL]\b")
_PRINTED = re.compile(r"\[\s*+\[[^\[\],]*+\](?:[\s;]*+\[[^\[\],]*+\])++[\s;]*+\]")
_MATLAB = re.compile(r"(?m)(^[ \t]*+|= *+)\[((?:[-+\w\s.,;]|[%#].*+)++)\]('?)(.*)")
_MATLAB_COMMENT = re.compile("[%#].*")
_BETWEEN_LINES = re.compile(r"(?<=[\d.])\](?= *+\n\s*+\[ *+[-\d])")
_BETWEEN_CELLS = re.compile(r"(?<=[\w.])(?=\s++[-+\w.])")


def as_python(text: str) -> str:
    text = _PROMPT.sub("", re.sub(r"\r\n?", "\n", text).translate(_TYPOGRAPHY))
    text = re.sub(r"(?<=[\w\])]) {0,9}<-", " =", text)
    without_comments = _C_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    if _BRACES.search(without_comments):
        return _DECLARATION.sub(_assignment, re.sub("[{}]", ";", _BRACES.sub(_from_braces, without_comments)))
    text = re.sub(r"(?m)^[ \t]*+(?:const|let|var) ", "", text)
    text = re.sub(r"(?<=[\[\],;])[ \t]*+//.*", "", text)
    text = _PRINTED.sub(lambda match: re.sub(r"\];?(?=\s*+\[)", "],", _with_commas(match[0])), text)
    text = _BETWEEN_LINES.sub("],", text)
    return _MATLAB.sub(_from_matlab, text)


def matlab_rows(body: str) -> list[list[str]]:
    """The cells between the brackets of `[1 2; 3 4]`."""
    joined = re.sub(r"\.\.\..*\n", " ", _MATLAB_COMMENT.sub("", body))
    return [cells for row in re.split("[;\n]", joined) if (cells := row.replace(",", " ").split())]


def _assignment(declaration: re.Match[str]) -> str:
    """`static int[][] R = new int[][]` is `R =`."""
    return f"{declaration[1]} = " + "\\\n" * declaration[0].count("\n")


def _from_braces(match: re.Match[str]) -> str:
    """Java, C and their kin."""
    return _TYPE_SUFFIX.sub("", match[0]).replace("{", "[").replace("}", "]")


def _with_commas(printed: str) -> str:
    return _BETWEEN_CELLS.sub(",", printed)


def _from_matlab(match: re.Match[str]) -> str:
    head, body, transposed, tail = match.groups()
    rows = matlab_rows(body)
    is_python_list = ";" not in _MATLAB_COMMENT.sub("", body) and re.search(r",\s*?\n|\bfor\b", body)
    if len(rows) < 2 or is_python_list:
        return match[0]
    literal = ", ".join(f"[{', '.join(row)}]" for row in rows) + "\n" * body.count("\n")
    return f"{head}[{literal}]{'.T' * len(transposed)}{_MATLAB_COMMENT.sub('', tail)}"
