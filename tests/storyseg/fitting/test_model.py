import json
import random

import pytest

from storyseg.errors import ModelError, UsageError
from storyseg.fitting.fit import describe, fit_model
from storyseg.fitting.model import FORMAT_VERSION, Model
from storyseg.settings import METHODS
from tests.storyseg.support import archive_model, fitted, gathered, newscast, stories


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
