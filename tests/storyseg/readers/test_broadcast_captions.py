"""ASS, SAMI, SCC, EBU STL and YouTube's XML."""

import pytest

from benchmarks.readers import ebu_stl

ROWS = [(1.0, 3.0, "The bridge, at last."), (4.0, 6.0, "Rain tonight.")]


def test_substation_with_its_own_fields(reading):
    content = """[Script Info]
[Events]
Format: Marked, Start, End, Name, Text
Comment: 0,0:00:00.00,0:00:01.00,,Not shown
Dialogue: Marked=0,0:00:04.00,0:00:06.00,Bo,Rain\\htonight.{checked}
Dialogue: 0,0:00:01.00,0:00:03.00,Ann,{\\i1}The bridge,\\Nat last.
Dialogue: 1,0:00:01.00,0:00:03.00,Ann,{\\blur2}The bridge,\\Nat last.
Dialogue: 0,0:00:01.00,0:00:03.00,,{\\p1}m 0 0 l 100 0{\\p0}
"""
    result = reading(content, "a.srt")
    assert result.rows == ROWS and [u.speaker for u in result.program.utterances] == ["Ann", "Bo"]


def test_sami_in_two_languages(reading):
    content = """<sami><head><style><!-- .ENCC { lang: en } --></style></head><body>
<SYNC Start=1000><P Class=ENCC ID=Source>Ann</P><P Class=ENCC>The <i>bridge</i>,<br>at
last.<P Class=ZHCC>大桥通车
<Sync start="3000"><P Class=ENCC>&nbsp<P Class=ZHCC>&nbsp;
<SYNC Start=4000><P Class=ENCC>Rain tonight.</P></SYNC><SYNC Start=6000><P Class=ENCC>&nbsp;</body></sami>"""
    english, chinese = reading(content, "a.txt").programs
    assert [(u.start, u.end, u.text) for u in english.utterances] == ROWS and english.utterances[0].speaker == "Ann"
    assert (chinese.program_id, chinese.utterances[0].text) == ("/archive/a.txt#zhcc", "大桥通车")


def test_scc_roll_up_from_the_first_hour(reading):
    texts = [">>> THE FERRY IS", "BACK IN PORT", "AFTER NINE DAYS.", ">> RAIN IS DUE", "LATER TONIGHT."]
    codes = (bytes(b if b.bit_count() % 2 else b | 0x80 for b in text.encode()).hex(" ", 2) for text in texts)
    rows = (f"01:00:{2 * n + 1:02};00\t9426 9426 94ad 94ad 9470 9470 {code}\n\n" for n, code in enumerate(codes))
    result = reading("Scenarist_SCC V1.0\n\n" + "".join(rows) + "01:00:12;00 942c 942c\n", "a.txt")
    assert result.texts == texts
    assert [start for start, _, _ in result.rows] == pytest.approx([1, 3, 5, 7, 9], abs=0.3)


def test_ebu_stl(reading):
    rows = [
        (0, 1, "TAPE 7"),
        (36_001, 36_003, "The@bridge,##at last."),
        (36_003, 36_004, "Check"),
        (36_004, 36_006, "Caf~e"),
    ]
    data = bytearray(ebu_stl(rows).replace(b"@", b"\x03").replace(b"#", b"\x8a").replace(b"~", b"\xc2"))
    data[256:264] = b"10000000"  # the start of the program
    data[1024 + 2 * 128 + 15] = 1  # a comment
    assert reading(bytes(data), "a.bin").rows == [ROWS[0], (4, 6, "Café")]
    assert "cut off" in reading(bytes(data[:-5]), "a.stl").refusal.reason


@pytest.mark.parametrize(
    "content",
    [
        '<transcript><text start="1" dur="2">The bridge,\nat last.</text><text start="4" dur="2">Rain tonight&amp;#46;</text></transcript>',  # noqa: E501
        '<timedtext><body><p t="1000" d="2000"><s>The bridge,</s><s t="9"> at last.</s></p><p t="4000" d="2000">Rain tonight.</p></body></timedtext>',  # noqa: E501
    ],
)
def test_youtube_xml(reading, content):
    assert reading(f'<?xml version="1.0" ?>{content}', "a.srv3").rows == ROWS
