import pytest


def ttml(body, root="", prolog=""):
    return f'{prolog}<tt xmlns="http://www.w3.org/ns/ttml" {root}><head><metadata>No</metadata></head>\n{body}</tt>'


@pytest.mark.parametrize(
    ("root", "timing"),
    [
        ("", 'begin="00:00:01.500" end="00:00:04"'),
        ("", 'begin="1.5s" dur="2500ms"'),
        ('ttp:frameRate="50"', 'begin="00:00:01:25" end="200f"'),
        ('ttp:frameRate="100" ttp:frameRateMultiplier="1 2"', 'begin="75f" end="00:00:04:00"'),
        ('ttp:tickRate="10000000"', 'begin="15000000t" end="40000000t"'),
    ],
)
def test_time_expressions(reading, root, timing):
    body = f"<body><div><p {timing}>The\n <span>bridge</span>,<br/>at last</p></div></body>"
    assert reading(ttml(body, root), "a.xml").rows == [(1.5, 4.0, "The bridge, at last")]


@pytest.mark.parametrize(
    "division",
    [
        '<div begin="10s"><p begin="0s" end="2s">a</p><p begin="2s" end="5s">b</p></div>',
        '<div begin="10s" end="15s"><p begin="10s" end="12s">a</p><p begin="12s" end="15s">b</p></div>',
        '<div begin="10s" timeContainer="seq"><p dur="2s">a</p><p dur="3s">b</p></div>',
        '<div begin="10s" end="12s"><p>a</p></div><div begin="12s" end="15s"><p>b</p></div>',
        '<div><p><span begin="10s" end="12s">a</span></p><p><span begin="12s" end="15s">b</span></p></div>',
    ],
)
def test_inherited_times(reading, division):
    assert reading(ttml(f"<body>{division}</body>"), "a.dfxp").rows == [(10, 12, "a"), (12, 15, "b")]


def test_each_language_is_a_program(reading):
    divisions = "".join(f'<div xml:lang="{code}"><p begin="0s" end="1s">{code}</p></div>' for code in ("en", "zh"))
    programs = reading(ttml(f"<body>{divisions}</body>"), "a.ttml").programs
    assert [program.program_id for program in programs] == ["/archive/a.ttml#en", "/archive/a.ttml#zh"]


def test_a_declared_encoding_that_is_wrong(reading):
    text = ttml(
        '<body><p begin="0s" end="1s">港口大桥今天恢复通车</p></body>', "", '<?xml version="1.0" encoding="GB2312"?>'
    )
    assert reading(text.encode("utf-16"), "a.xml").texts == ["港口大桥今天恢复通车"]


def test_entities_are_neither_expanded_nor_fetched(reading, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    for declaration in ('[<!ENTITY e "ha">]', f'[<!ENTITY e SYSTEM "{private.as_uri()}">]', f'SYSTEM "{private}"'):
        document = ttml('<body><p begin="0s" end="1s">&e;</p></body>', prolog=f"<!DOCTYPE tt {declaration}>")
        assert "entity 'e' is not expanded" in reading(document, "a.ttml").refusal.reason


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (ttml("<div>" * 200 + "</div>" * 200), 2, "nesting"),
        (ttml("<body>\n<p>cut"), 3, "not valid XML"),
        ("<rss><p>feed</p></rss>", 1, "not TTML"),
    ],
)
def test_refusals(reading, content, line, cause):
    refusal = reading(content, "a.xml").refusal
    assert refusal.line == line and cause in refusal.reason


@pytest.mark.parametrize(
    ("root", "begin", "seconds"),
    [
        ('ttp:frameRate="25" ttp:subFrameRate="2"', "00:00:01:12.1", 1.5),
        ('ttp:frameRateMultiplier="1000 1001"', "00:10:00:00", 600),
        ('ttp:frameRateMultiplier="1000 1001" ttp:timeBase="smpte"', "00:10:00:00", 600.6),
        ('ttp:frameRateMultiplier="1000 1001" ttp:timeBase="smpte" ttp:dropMode="dropNTSC"', "00:10:00:00", 599.999),
        ('ttp:frameRateMultiplier="1000 1001" ttp:timeBase="smpte" ttp:dropMode="dropPAL"', "00:20:00:00", 1199.999),
    ],
)
def test_timecodes(reading, root, begin, seconds):
    assert reading(ttml(f'<body><p begin="{begin}" dur="1s">a</p></body>', root), "a.xml").rows[0][0] == seconds


def test_nested_times_add_up_and_end_with_their_parent(reading):
    body = '<body begin="5s"><div begin="5s" end="35s"><p begin="10s" end="12s">a</p><p begin="20s">b</p></div></body>'
    assert reading(ttml(body), "a.xml").rows == [(20, 22, "a"), (30, 40, "b")]
    body = '<body><div begin="10s" dur="5s"><p begin="1s" end="9s">a</p></div></body>'
    assert reading(ttml(body), "a.xml").rows == [(11, 15, "a")]


def test_other_vocabularies_hold_no_speech(reading):
    body = '<body xmlns=""><p begin="0s" end="1s">a <x:note>no</x:note>b<note xmlns="urn:x">no</note></p></body>'
    assert reading(ttml(body, 'xmlns:x="urn:x"'), "a.xml").texts == ["a b"]
