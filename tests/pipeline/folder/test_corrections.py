"""A person's correction outranks the model, for good."""

import pytest

from storyseg.results import Results
from tests.support import bulletin, by_program, last_changes, rows, summary, write_captions

LABELS = "program_id,utterance_index,kind,title\nevening,0,story,Typed title\nevening,3,广告,\nevening,11,story,\n"


@pytest.fixture
def run(command, archive, out):
    def segment(*options, inputs=(archive,), status=0):
        outcome = command("segment", *inputs, "--output", out, *options)
        assert outcome.status == status, outcome.err
        return outcome

    for name in ("evening", "morning"):
        write_captions(archive / f"{name}.srt", bulletin(name))
    (archive.parent / "labels.csv").write_text(LABELS)
    segment("--method", "chains", "--series", "news")
    return segment


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.csv"


def corrected(out):
    """The opening words and the kind of each corrected story."""
    return [(row["text"][:14], row["kind"]) for row in rows(out, "stories") if row["corrected"]]


def expected(*indexes):
    kinds = {0: "story", 3: "non_story", 11: "story"}
    return [(bulletin("evening")["utterances"][index]["text"][:14], kinds[index]) for index in indexes or kinds]


def test_it_lasts_through_nights_refits_moves_and_a_prune(run, labels, archive, out):
    other = by_program(out)[str(archive / "morning.srt")]
    assert "--refit" in run("--labels", labels).out
    assert (corrected(out), rows(out, "stories")[0]["title"]) == (expected(), "Typed title")
    assert by_program(out)[str(archive / "morning.srt")] == other
    run("--labels", labels)
    assert (summary(out, "programs"), last_changes(out)) == (0, {})

    run("--refit")
    assert (corrected(out), Results(out).model().labelled) == (expected(), 1)
    run("--prune", inputs=[archive / "morning.srt"])
    assert corrected(out) == []
    run()
    run(inputs=[archive.rename(archive.with_name("moved"))])
    assert corrected(out) == expected()


def test_a_program_outside_the_input_can_be_corrected(run, labels, archive, out):
    run("--labels", labels, inputs=[archive / "morning.srt"])
    assert corrected(out) == expected()


def test_it_finds_its_place_by_its_words_or_is_reported(run, labels, archive, out):
    run("--labels", labels)
    utterances = bulletin("evening")["utterances"]
    write_captions(archive / "evening.srt", {"utterances": utterances[:1] + utterances[2:]})
    run("--labels", labels)
    assert corrected(out) == expected()

    other = bulletin("rewritten")["utterances"]
    write_captions(archive / "evening.srt", {"utterances": utterances[:7] + other[7:16] + utterances[16:]})
    for _ in range(2):
        assert "a correction could not be placed" in run(status=3).err
        assert corrected(out) == expected(0, 3)
    write_captions(archive / "evening.srt", bulletin("evening"))
    run()
    assert corrected(out) == expected()


def test_it_can_be_withdrawn(run, labels, out):
    before = rows(out, "stories")
    run("--labels", labels)
    labels.write_text("program_id,utterance_index,kind\nevening,0,auto\n")
    run("--labels", labels)
    assert rows(out, "stories") == before


@pytest.mark.parametrize(("row", "words"), [("night,0", "no program of this folder"), ("morning,999", "do not fit")])
def test_labels_that_cannot_be_used_are_reported_and_the_rest_are(run, labels, out, row, words):
    labels.write_text(f"{LABELS}{row},story,\n")
    assert words in run("--labels", labels, status=3).err
    assert corrected(out) == expected()
    run()


def test_fit_with_labels_that_match_nothing_is_a_wrong_call(command, run, labels, archive, tmp_path):
    labels.write_text("program_id,utterance_index\nnight,0\n")
    outcome = command("fit", archive, "--labels", labels, "--method", "pause", "--output", tmp_path / "model.json")
    assert (outcome.status, (tmp_path / "model.json").exists()) == (2, False)
