"""What all caption formats need: markup removed, captions put in order, and each word counted once."""

from itertools import accumulate, groupby, pairwise

from msgspec.structs import replace

from storyseg.program import Utterance
from storyseg.readers import limits, marks, speakers
from storyseg.readers.source_file import LineError
from storyseg.readers.timeline import find_restarts, in_time_order, is_in_order
from storyseg.readers.times import speaking_time
from storyseg.readers.words import join, one_line

_LONGEST_SHOWING = 10.0
_CONTIGUOUS = 0.5  # seconds between captions within which the screen was not cleared
_WINDOW = 31.0  # seconds that a recogniser hears at once


class Caption(Utterance, gc=False):
    """Its text has a line for each line on the screen, and none that is blank."""

    line: int = 1  # in the file
    after_edge: bool = False  # it is the first in a segment of a stream


def to_utterances(captions: list[Caption]) -> list[Utterance]:
    """An utterance for each caption, except those that only repeat what is on the screen."""
    limits.enforce(len(captions), limits.UTTERANCES, "utterances in a program")
    text = "\n".join([caption.text for caption in captions])
    if "<u>" in text:
        captions = _without_highlighting(captions)
    if marks.remove_markup(captions, text) and "  " in text and any(sign in text for sign in "<&{\\"):
        for caption in captions:
            caption.text = marks.tidy(caption.text)
    _take_name_lines(captions)
    captions = _drop_resent(_drop_rolled(_drop_grown(_stack_rows(_in_order(captions)))))
    # A caption's end says when it left the screen. Its speech stops when the next one's starts.
    for caption, following in pairwise(captions):
        if caption.start is None or caption.end is None or following.start is None:
            continue
        if caption.end <= caption.start:
            caption.end = min(following.start, caption.start + _LONGEST_SHOWING)
        elif caption.start < following.start < caption.end <= (following.end or 0):
            caption.end = following.start
    return [Utterance(one_line(c.text), c.start, c.end, c.speaker) for c in captions]


def _extend(caption: Caption, later: Caption) -> None:
    if later.end is not None:
        caption.end = max(caption.end or 0, later.end)


def _gap(first: Caption, second: Caption) -> float:
    return 0.0 if first.end is None or second.start is None else second.start - first.end


def _without_highlighting(captions: list[Caption]) -> list[Caption]:
    """Whisper can show a caption once for each of its words, with that word underlined."""
    kept: list[Caption] = []
    shown, underlined = "", -1
    for caption in captions:
        place, bare = caption.text.find("<u>"), caption.text.replace("<u>", "").replace("</u>", "")
        if bare == shown and underlined >= 0 and (place > underlined or place < 0):
            _extend(kept[-1], caption)
            underlined = max(underlined, place)
        else:
            kept.append(caption)
            shown, underlined = bare, place
    return kept


def _take_name_lines(captions: list[Caption]) -> None:
    """Editors and meeting software give the speaker a line above the speech."""
    for some in (captions[:20], captions):
        if not (names := speakers.speakers_among([c.text.partition("\n")[0] if "\n" in c.text else "" for c in some])):
            return
    for caption in captions:
        name, _, speech = caption.text.partition("\n")
        if speech and name in names:
            caption.speaker, caption.text = name, speech


def _in_order(captions: list[Caption]) -> list[Caption]:
    if is_in_order([caption.start for caption in captions]):
        return captions
    # A stream's segments each repeat the captions that reach into them.
    captions = list({(c.start, c.end, c.text) if c.end else id(c): c for c in captions}.values())
    match find_restarts(captions):
        case [restart] if 10 <= restart <= len(captions) - 10 and (captions[restart - 1].end or 0) > _WINDOW:
            raise LineError(captions[restart].line, "the times start again here: give each recording a file of its own")
    return in_time_order(captions)


def _stack_rows(captions: list[Caption]) -> list[Caption]:
    """Converters of roll-up captions may write each row of the screen as a caption of its own."""
    if len({caption.start for caption in captions}) >= 0.75 * len(captions) or captions[0].end is None:
        return captions
    screens = [list(rows) for _, rows in groupby(captions, lambda caption: (caption.start, caption.end))]
    rolls = sum(len(b) > 1 and b[0].text in [row.text for row in a] for a, b in pairwise(screens))
    if 2 * rolls < len(screens):
        return captions
    return [replace(rows[0], text="\n".join(dict.fromkeys(row.text for row in rows if row.text))) for rows in screens]


def _where_usual(signs: list[bool], nearby: int) -> list[bool]:
    """One sign may be a line that was really said twice, so it counts only where the file or this stretch has many."""
    if 3 * sum(signs) >= len(signs):
        return [True] * len(signs)
    totals = [0] * 5 + list(accumulate(signs + [False] * 4))
    return [after - before >= nearby for before, after in zip(totals, totals[9:], strict=False)]


def _drop_grown(captions: list[Caption]) -> list[Caption]:
    """Live captions show the screen again with each new word."""
    grows = [
        _grows(a.text, b.text) if b.text[:1] == a.text[:1] or "\n" in a.text else False for a, b in pairwise(captions)
    ]
    if sum(grows) < 3:
        return captions
    kept = [captions[0]]
    shown, new = captions[0].text, one_line(captions[0].text)
    for caption, growing in zip(captions[1:], _where_usual(grows, 4), strict=True):
        before, shown = shown, caption.text
        old, new, last = new, one_line(shown), kept[-1]
        if not growing or not old or (old == new and _gap(last, caption) > _CONTIGUOUS):
            kept.append(caption)
            continue
        same = (
            len(old)
            if new.startswith(old)
            else next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
        )
        taken_back = old[same:]  # a recogniser or a stenographer may correct the last words
        if not taken_back or (
            same > 2 * len(taken_back) and len(taken_back) < 12 and one_line(last.text).endswith(taken_back)
        ):
            last.text = one_line(last.text).removesuffix(taken_back) + new[same:]
            _extend(last, caption)
            continue
        caption.text = new[_scrolled(before, new) :]
        if caption.text != new and new.isascii():  # the screen scrolled inside a word
            rest_of_word, _, caption.text = caption.text.partition(" ")
            last.text += rest_of_word
        caption.text = caption.text.strip()
        if caption.text or not new:
            kept.append(caption)
        else:
            _extend(last, caption)
    return kept


def _grows(before: str, after: str) -> bool:
    """Whether the last line has become longer."""
    return bool(before) and len(after) > len(before) and after.startswith(before) and after[len(before)] != "\n"


def _scrolled(before: str, new: str) -> int:
    """How much of the new screen is the last lines, or the last words, of the one before."""
    lines, words = before.split("\n")[-15:], before.split()[-30:]
    tails = [join(lines[first:]) for first in range(len(lines))] + [
        join(words[first:]) for first in range(len(words) - 1)
    ]
    return max((len(tail) for tail in tails if new.startswith(tail)), default=0)


def _drop_rolled(captions: list[Caption]) -> list[Caption]:
    """Rolling captions open with the last lines of the caption before."""
    pairs = list(pairwise(captions))
    shared = [
        _shared_lines(first.text.split("\n"), second.text.split("\n"))
        if second.text and second.text.partition("\n")[0] in first.text
        else 0
        for first, second in pairs
    ]
    if not any(shared):
        return captions
    rolls = [bool(count) and first.text != second.text for count, (first, second) in zip(shared, pairs, strict=True)]
    kept = [captions[0]]
    for (first, second), count, rolling in zip(pairs, shared, _where_usual(rolls, 3), strict=True):
        new_text = "\n".join(second.text.split("\n")[count:]) if count else second.text
        if first.text == second.text and first.start == second.start and first.end == second.end != first.start:
            continue  # written twice
        if not rolling or (not new_text and _gap(first, second) > _CONTIGUOUS):
            kept.append(second)
        elif new_text:
            kept.append(Caption(new_text, second.start, second.end, second.speaker))
        elif second.text:
            _extend(kept[-1], second)
    return kept


def _shared_lines(before: list[str], after: list[str]) -> int:
    # A screen filled with one line stays the same when that line is said again.
    most = len(after) - 1 if before == after and len(after) > 1 and len(set(after)) == 1 else len(after)
    return next((count for count in range(min(most, len(before), 15), 0, -1) if before[-count:] == after[:count]), 0)


def _drop_resent(captions: list[Caption]) -> list[Caption]:
    """A caption comes again at once where a stream's segment ends, and throughout some live feeds."""
    repeats = [False, *(a.text == b.text != "" and _gap(a, b) <= _CONTIGUOUS for a, b in pairwise(captions))]
    if not any(repeats):
        return captions
    firsts = [index for index, repeat in enumerate([*repeats, False]) if not repeat]
    runs = [captions[first:last] for first, last in pairwise(firsts) if last - first > 1]
    sentences = [run for run in runs if speaking_time(run[0].text) >= 1]
    too_quick = sum(0 < -_gap(run[-1], run[0]) < 1.6 * speaking_time(run[0].text) for run in sentences)
    different = len({run[0].text for run in sentences})
    habit = different >= 2 and (4 * different >= repeats.count(False) or too_quick >= max(3, 0.6 * len(sentences)))
    kept: list[Caption] = []
    for caption, repeat in zip(captions, repeats, strict=True):
        if repeat and (habit or caption.after_edge or _gap(kept[-1], caption) < -_CONTIGUOUS):
            _extend(kept[-1], caption)
        else:
            kept.append(caption)
    return kept
