"""Markdown, reduced to the plain text or table that it shows."""

import re

_SIGNS = re.compile(
    r"^(?:#{1,6} |.{0,30}?\*\*\S[^*\n]*\*\*|\|? ?:?---|(?:[-*] )?\[[\d:]+\]\(|[-*] [\[`]\d+:\d\d)", re.MULTILINE
)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n|[ -].*\n)+?---\n")
# A heading is an editor's and not speech, unless it holds a time.
_UNSPOKEN = re.compile(
    r"^(?:#{1,6} (?!.*\d:\d\d).*|[-=*_|: ]{3,}|```.*)$|!\[[^\]\n]{0,300}\]\([^)\n]*\)|<!--.{0,500}?-->", re.MULTILINE
)
_STYLING = re.compile(r"^ *(?:#{1,6} |[-*+] |> |\| ?)| ?\|$|\*\*|__|`|\\(?=[\[\]_*.-])|\\$", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=\S)([^*_\n]{1,300})\1(?![\w*])")
_LINK = re.compile(r"\[(\[[^\]\n]{1,30}\]|[^\[\]\n]{1,300})\]\([^()\s]*[/#.][^()\s]*\)")


def recognises(head: str, extension: str) -> bool:
    return extension in ("md", "markdown") or len(_SIGNS.findall(head)) >= 2


def to_text(text: str) -> str:
    """Lines keep their numbers."""
    text = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), text)
    text = _EMPHASIS.sub(r"\2", _STYLING.sub("", _UNSPOKEN.sub("", text)))
    return _LINK.sub(lambda link: f"[{link[1]}]" if re.fullmatch(r"\d+:[\d:.]+", link[1]) else link[1], text)
