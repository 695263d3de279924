import json
import lzma
import pickle
import random

import pytest

import storyseg
from storyseg.errors import ModelError, UsageError
from storyseg.fitting import model as models
from storyseg.fitting.fit import describe, fit_model
from storyseg.fitting.model import BUILT_IN_ID, FORMAT_VERSION, Model, fit_file, read_model
from storyseg.fitting.shows import STRAYS
from storyseg.settings import METHODS
from storyseg.storage import Storage
from tests.storyseg.support import archive_model, changed, corpus, fitted, gathered, newscast, stories
from tests.support import ROOT


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_is_the_same_model(method):
    programs = [newscast(f"day-{day}", sign_off="So much for that.", pause=2) for day in range(4)]
    model = fit_model(gathered(programs, method, use_labels=True, user_dictionary=("青岚 nt",)))
    loaded = Model.from_bytes(model.to_bytes())
    assert (loaded.to_bytes(), loaded.settings, describe(loaded)) == (model.to_bytes(), model.settings, describe(model))
    for language in ("en", "zh"):
        program = newscast("new", language=language, series="never seen")
        assert stories(program, loaded) == stories(program, model)


def test_a_model_survives_a_json_formatter():
    model = archive_model("fused")
    formatted = json.dumps(json.loads(model.to_bytes()), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert Model.from_bytes(formatted.encode()).model_id == model.model_id


def test_a_setting_changed_after_fitting_gives_a_new_id_that_can_be_saved():
    model = archive_model("chains")
    adjusted = model.with_settings(story_length=30.0)
    assert model.with_settings().model_id == model.model_id != adjusted.model_id
    assert Model.from_bytes(adjusted.to_bytes()).settings.story_length == 30
    with pytest.raises(UsageError, match="story length"):
        model.with_settings(story_length=-5)


def test_any_cut_or_changed_byte_is_noticed():
    data, chance = fitted([newscast("one")], "chains", use_labels=True).to_bytes().strip(), random.Random(0)
    for at in [*range(0, 400, 3), *chance.sample(range(len(data)), 100)]:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            with pytest.raises(ModelError) as caught:
                Model.from_bytes(damaged)
            assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"{}", b"\x80\x04N.", b'{"format": "storyseg-model"}', b'{"a":' * 100_000, b'{"\xff": 1}'],
    ids=len,
)
def test_another_kind_of_file_is_refused(data):
    with pytest.raises(ModelError, match="not a storyseg model"):
        Model.from_bytes(data)


def test_a_newer_model_asks_for_an_upgrade():
    newer = json.loads(archive_model("pause").to_bytes()) | {"format_version": FORMAT_VERSION + 1, "languages": 7}
    with pytest.raises(ModelError, match="upgrade storyseg"):
        Model.from_bytes(json.dumps(newer).encode())


def days(show, count, lengths=(6, 6, 6), **fields):
    return [newscast(f"{show}-{day}", lengths, **fields) for day in range(count)]


@pytest.fixture(scope="module")
def three_shows():
    programs = [program for show in ("dawn", "noon", "dusk") for program in days(show, 3)]
    return storyseg.fit(programs, method="chains")


def test_a_show_gets_the_fit_that_it_would_get_alone(three_shows):
    assert set(three_shows.fits) == {"~dawn", "~noon", "~dusk"} and three_shows.programs == three_shows.labelled == 9
    assert storyseg.fit(days("noon", 3), method="chains").fits["~noon"] == three_shows.fits["~noon"]


def test_there_is_no_limit_of_24_series():
    programs = [newscast(f"{number}", (3, 3), series=f"series {number}") for number in range(30)]
    model = storyseg.fit(programs, method="pause")
    assert [info.programs for info in model.fits.values()] == [1] * 30
    assert "10 smaller shows" in describe(model)


def test_fits_are_loaded_when_needed_and_few_are_kept(three_shows, monkeypatch):
    def load(fit_id):
        loaded.append(fit_id)
        return three_shows.fit_bytes(fit_id)

    monkeypatch.setattr(models, "FITS_IN_MEMORY", 2)
    loaded, model = [], Model.from_bytes(three_shows.to_bytes(embed=False), load)
    assert (model.model_id, model.programs, model.fit_id_for("~noon"), loaded) == (
        three_shows.model_id,
        9,
        three_shows.fits["~noon"].fit_id,
        [],
    )
    for show in ("~dawn", "~dawn", "~noon", "~dusk", "~dusk", "~dawn"):
        assert model.fit_for(show).fit_id == model.fit_id_for(show)
    assert len(loaded) == 4


def test_fits_are_found_beside_the_model_and_their_loss_is_explained(three_shows, tmp_path):
    storage, data = Storage(), three_shows.to_bytes(embed=False)
    storage.write(f"{tmp_path}/model.json", data)
    paths = {show: tmp_path / fit_file(info.fit_id) for show, info in three_shows.fits.items()}
    for show, path in paths.items():
        storage.write(str(path), three_shows.fit_for(show).to_bytes())
    model = pickle.loads(pickle.dumps(read_model(f"{tmp_path}/model.json", storage.read)))
    assert model.to_bytes() == pickle.loads(pickle.dumps(three_shows)).to_bytes()
    paths["~noon"].write_bytes(paths["~dawn"].read_bytes())
    paths["~dusk"].unlink()
    for show, cause in (("~noon", "damaged"), ("~dusk", "cannot read")):
        with pytest.raises(ModelError, match=cause):
            model.fit_for(show)
    with pytest.raises(ModelError, match="other files"):
        Model.from_bytes(data)


def test_a_fit_serves_its_show_under_any_name_and_seldom_another_show():
    model = storyseg.fit(corpus("xwlb/train-2021", 60)[::2], method="stokes")

    def fits(name, count, **fields):
        programs = [changed(program, **fields) for program in corpus(name, count)]
        return [model.fit_id_for(model.show_of(program), program) for program in programs]

    for fields in ({}, {"series": None}, {"series": "CCTV"}, {"series": None, "program_id": "17"}):
        own = fits("xwlb/dev", 20, **fields) + fits("xwlb-noisy/dev", 10, **fields) + fits("xwlb-asr/dev", 1, **fields)
        assert own.count(model.fits["xwlb"].fit_id) >= 30
        for name in ("cankao/dev", "shows/ntd-jinwen", "shows/zaokafei-asr", "cnn/dev"):
            assert fits(name, 6, **fields).count(BUILT_IN_ID) >= 5


def test_strays_are_served_by_their_pool_only_where_it_has_labels():
    programs = [changed(newscast(name, (1, 1)), program_id=name) for name in "ab"]
    assert storyseg.fit(programs, method="pause").fit_for(STRAYS).labelled == 2
    unlabelled = storyseg.fit([changed(program, story_starts=None) for program in programs], method="pause")
    assert list(unlabelled.fits) == [STRAYS] and unlabelled.fit_for(STRAYS).fit_id == BUILT_IN_ID


def format_1():
    (path,) = (ROOT / "tests/compatibility/format-1/models").iterdir()
    return json.loads(lzma.decompress(path.read_bytes()))


def test_a_format_1_model_keeps_its_id_and_its_pooled_fit_serves_every_program():
    old = format_1()
    model = Model.from_bytes(Model.from_bytes(json.dumps(old).encode()).to_bytes())
    assert (model.model_id, model.programs, model.labelled) == (old["model_id"], old["programs"], old["labelled"])
    for adjusted in (model, model.with_settings(story_length=30.0)):
        assert {adjusted.fit_id_for(show) for show in (STRAYS, "never seen")} == {model.fits[STRAYS].fit_id}
    with pytest.raises(ModelError, match="damaged"):
        Model.from_bytes(json.dumps(old | {"programs": 99}).encode())
