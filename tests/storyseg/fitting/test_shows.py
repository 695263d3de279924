"""Shows are found from the programs, all at once or night by night."""

import pickle
import random
import subprocess
import sys
from collections import Counter
from itertools import batched

import msgspec
import numpy as np
import pytest

from storyseg.fitting import shows as finding
from storyseg.fitting.profile_sample import ProfileSample
from storyseg.fitting.profiles import Profile, profile_for_sample, profile_of
from storyseg.fitting.shows import STRAYS, Shows
from storyseg.fitting.signatures import Signature, Signatures
from storyseg.program import Program, Utterance
from tests.storyseg.support import changed, corpus, newscast, nouns
from tests.support import ROOT

MANDARIN = ("xwlb/dev", "cankao/dev", "shows/bedtime-daily", "shows/zaokafei-asr", "shows/ntd-jinwen")
ENGLISH = ("bbc/unlabelled-0", "shows/optech-recap", "cnn/train")


def invented(show, day, name=None, series=None):
    """The profile of a program of a show with a vocabulary of its own. Unless it is given one, its id says nothing."""
    own, chance = random.Random(show), random.Random(f"{show} {day}")
    words = ["".join(own.choices("etaoinshrdlu", k=own.randint(3, 7))) for _ in range(60)]
    utterances = [Utterance(" ".join(chance.choices(words, k=40))) for _ in range(10)]
    return profile_of(Program(name or f"{chance.getrandbits(64):x}", utterances, series=series))


def real(name, count, named=False):
    programs = corpus(name, count)
    ids = [program.program_id if named else f"{random.Random(program.program_id).random()}" for program in programs]
    return [profile_of(changed(each, series=None, program_id=id_)) for each, id_ in zip(programs, ids, strict=True)]


def sample_of(profiles):
    sample = ProfileSample()
    for profile in profiles:
        sample.add(profile)
    return sample


def extended(profiles, shows=None):
    """After a trip through the model's file."""
    stored = msgspec.json.encode((shows or Shows()).extended(sample_of(profiles)))
    shows = msgspec.json.decode(stored, type=Shows)
    assert msgspec.json.encode(shows) == stored  # or the model's id would change
    return shows


def nightly(nights, shows=None):
    """The show that each program was given on its night."""
    given = []
    for profiles in nights:
        before, shows = shows or Shows(), extended(profiles, shows)
        assert shows.names[: len(before.names)] == before.names
        given += map(shows.show_of, profiles)
    return given


def assert_found(archive, purity=1.0):
    shows = extended(profile for profiles in archive for profile in profiles)
    usual = [Counter(map(shows.show_of, profiles)).most_common(1)[0] for profiles in archive]
    assert len({name for name, _ in usual} - {STRAYS}) == len(archive)
    assert all(count >= purity * len(profiles) for (_, count), profiles in zip(usual, archive, strict=True))
    return [name for name, _ in usual]


def test_importing_loads_no_compiler():
    script = "import sys, storyseg.fitting.model; assert not {'numba', 'opencc', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


@pytest.mark.parametrize(
    ("program_id", "name", "folder"),
    [
        ("harbour-2024-09-09", "harbour", ""),
        ("2008-08-13_1300_US_CNN_Newsroom", "us-cnn-newsroom", ""),
        ("radio4-20240102-017", "radio-4", ""),
        ("channel-5-episode-12", "channel-5", ""),
        ("新闻联播 2024年1月2日", "新闻联播", ""),
        ("/tapes/Evening News/2024/May/09.01.2024.en.srt.gz", "", "evening-news"),
        ("D:\\Morning\\incoming\\Storm hits the coast.txt", "", "morning"),
        ("s3://a/noon/2024-01-02/6f1c0e52-8b1d-4c7a-9e55-0d3a41f7b2c9.json#2", "", "noon"),
        ("podcast-672a1afa", "podcast", ""),
        *((program_id, "", "") for program_id in ("program-0017", "k3j9x0q", "a81f3c", "17", "text", "")),
    ],
)
def test_a_name_is_what_stays_the_same_from_program_to_program(program_id, name, folder):
    profile = profile_of(Program(program_id, [Utterance("Hello.")]))
    assert (profile.name, profile.folder) == (name, folder)


@pytest.mark.parametrize("seed", range(30))
def test_any_text_has_a_small_profile_and_a_show(seed):
    chance = random.Random(seed)
    alphabets = ["ab c.", "新闻联播。", "абв г", "😀\U00020000", " ", "1,", "\ud800\0", "ニュース"]
    letters = "".join(chance.sample(alphabets, chance.randint(1, 3)))
    texts = ["".join(chance.choices(letters, k=chance.choice([0, 1, 90, 20_000]))) for _ in range(seed % 5)]
    profile = profile_of(Program("p", list(map(Utterance, texts))))
    stored = msgspec.msgpack.encode(profile)
    assert len(stored) < 1000 and msgspec.msgpack.decode(stored, type=Profile) == profile
    assert extended([profile]).show_of(profile).startswith("~")
    assert Shows().show_of(profile) == STRAYS


def test_where_a_program_was_read_and_its_labels_play_no_part():
    program = newscast("day-1")
    assert profile_of(changed(program, source="/a/evening-1.jsonl", line=3, story_starts=None)) == profile_of(program)


def test_signatures_join_to_the_mean_and_its_variance_in_any_grouping():
    singles = [Signature.of(invented("a", day)) for day in range(12)]
    styles = Signatures(singles).styles
    for parts in (singles, [Signature.joined(singles[:5]), singles[5], Signature.joined(singles[6:])]):
        joined = Signatures([Signature.joined(parts)])
        np.testing.assert_allclose(joined.styles[0], styles.mean(axis=0), atol=0.007)
        assert joined.noise[0] == pytest.approx(styles.var(axis=0, ddof=1).sum() / 12, rel=0.03)


def test_of_a_stated_series_only_the_sampled_programs_are_read_for_their_style():
    programs = [changed(newscast(f"day {day}"), series="Evening") for day in range(50)]
    sample, read = ProfileSample(), []
    for place, program in enumerate(programs):
        sample.add(profile_for_sample(program), place)
    sample.add_styles(lambda place: read.append(place) or programs[place])
    assert sample.profiles() == sample_of(map(profile_of, reversed(programs))).profiles()
    assert len(read) == len(sample.profiles()) == 32


def test_a_sample_is_bounded_keeps_small_shows_and_ignores_order_shards_and_repeats():
    base, chance = invented("huge", 0), random.Random(0)
    profiles = [changed(base, noise=number / 5000) for number in range(5000)]
    small = [invented("small", day) for day in range(2)] + [invented("huge", 1, "rare-1")]
    series = [changed(base, series=f"series {number}") for number in range(4500)]
    profiles += small + series
    whole = sample_of(profiles)
    shuffled = chance.sample(profiles, len(profiles)) + profiles[::7]
    merged = ProfileSample()
    for shard in batched(shuffled, 1700, strict=False):
        merged.merge(pickle.loads(pickle.dumps(sample_of(shard))))
    assert merged.profiles() == whole.profiles()
    assert {each.style for each in small} < {each.style for each in whole.profiles()} and len(whole.profiles()) < 5100
    assert merged.series == {profile.series for profile in series}


def test_real_shows_are_told_apart_without_names():
    assert_found([real(name, 30) for name in MANDARIN + ENGLISH], purity=0.9)


def test_reruns_of_a_program_are_no_show_of_their_own():
    programs = [changed(each, series=None, program_id="") for each in corpus("xwlb/dev", 12)]
    cuts = [
        changed(each, utterances=each.utterances[: len(each.utterances) - cut]) for each in programs for cut in range(4)
    ]
    assert_found([list(map(profile_of, cuts * 3))])


def test_found_names_are_readable_where_ids_allow():
    names = assert_found([real(name, 12, named=True) for name in MANDARIN])
    assert names == ["~xwlb", "~cankao", "~bedtime-daily", "~zaokafei-asr", "~ntd-jinwen"]


def test_a_show_stays_one_through_the_years_and_through_recognition_errors():
    years = [real(f"xwlb/train-{year}", 28, named=True) for year in (2017, 2020, 2023)]
    assert set(nightly(batched((profile for year in years for profile in year), 7, strict=True))) == {"~xwlb"}
    assert_found([real("xwlb/train-2017", 28) + real("xwlb/dev", 30) + real("xwlb-noisy/dev", 20)], purity=0.95)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("first_night", [1, 3])
def test_a_new_show_is_recognised_from_its_second_night_beside_an_old_one(named, first_night):
    old, new = real("xwlb/dev", 30, named), real("cankao/dev", 12, named)
    shows = extended(old)
    given = nightly([new[:first_night], *([profile] for profile in new[first_night:])], shows)
    assert len(set(given)) == 1 and given[0] not in (*shows.names, STRAYS)
    assert set(map(extended(new, shows).show_of, old)) == set(shows.names)


@pytest.mark.parametrize("pattern", ["{name}-2024-01-0{day}", "/archive/{name}/{day}.srt", "show{number}_{day}"])
def test_names_tell_hundreds_of_shows_of_one_style_apart(pattern):
    programs = [newscast(f"{day}", (3, 3)) for day in range(3)]
    names = sorted(set(nouns(random.Random(0), 300)))
    assert_found(
        [
            [
                profile_of(changed(program, program_id=pattern.format(name=name, number=number, day=day + 1)))
                for day, program in enumerate(programs)
            ]
            for number, name in enumerate(names)
        ]
    )


def test_style_tells_hundreds_of_shows_apart():
    assert_found([[invented(show, day) for day in range(3)] for show in range(300)])


def test_recurring_openings_tell_shows_of_one_style_apart():
    def program(show, day):
        opening, closing = (Utterance(" ".join(nouns(random.Random(f"{show} {side}"), 8))) for side in "ab")
        return Program("", [opening, *newscast(f"{show} {day}").utterances, closing])

    assert_found([[profile_of(program(show, day)) for day in range(6)] for show in range(5)])


def test_a_series_overrules_all_else_and_takes_in_its_unnamed_programs():
    stated = [invented("a", day, series="noon") for day in range(3)]
    shows = extended([*stated, invented("a", 3), Profile("brief", "flash")])
    assert shows.names == ("flash", "noon")
    assert shows.show_of(invented("a", 4)) == "noon"
    assert shows.show_of(invented("a", 4, series="never seen")) == "never seen"


def test_a_found_name_is_never_one_that_is_taken():
    shows = extended([Profile("x", "~noon"), *(invented(name, 1, f"{name}-1") for name in ("noon", "other"))])
    assert sorted(shows.names) == ["~noon", "~noon-2", "~other-2"]


def test_strays_are_pooled_and_one_that_comes_again_becomes_a_show():
    strays = [invented(show, 0) for show in range(600)]
    assert set(nightly([strays])) == {STRAYS}
    given = nightly([strays[:100], *([invented(7, day)] for day in range(1, 5))])
    assert given[-1] == given[-3] != STRAYS
    assert len(set(nightly(batched(strays[:200], 4, strict=True)))) == finding.MAX_SMALL_SHOWS + 1


def test_found_shows_are_limited_and_series_are_not(monkeypatch):
    monkeypatch.setattr(finding, "MAX_FOUND_SHOWS", 4)
    found = [invented(show, day) for show in range(6) for day in range(3)]
    stated = [invented(show, 0, series=f"series {show}") for show in range(10, 16)]
    given = Counter(nightly([found + stated]))
    assert (len(given), given[STRAYS]) == (4 + 1 + 6, 6)


def test_a_mature_show_no_longer_changes(monkeypatch):
    monkeypatch.setattr(finding, "MATURE", 5)
    monkeypatch.setattr(finding, "SURE", 5)
    young = extended(invented("a", day) for day in range(3))
    mature = extended((invented("a", day) for day in range(3, 6)), young)
    assert young != mature == extended([invented("a", 9)], mature)


def test_programs_that_are_offered_again_change_nothing():
    young = [invented("a", day) for day in range(4)] + [invented("b", 0, series="noon")]
    strays = [invented(show, 0) for show in range(20)]
    shows = extended(young + strays)
    for again in (young, strays[:1], [changed(profile, folder="moved") for profile in young + strays]):
        assert extended(again, shows) == shows


def test_two_young_shows_that_were_taken_for_one_are_parted():
    first, second = real("xwlb/dev", 20), real("shows/bedtime-daily", 20)
    given = nightly([[each] for each in first[:4]] + list(zip(first[4:], second, strict=False)))
    assert set(given[-10::2]) == {given[0]} and given[0] not in given[-9::2]
