import pytest

from pipeline.cli.arguments import storage_of
from pipeline.cli.main import _parse
from storyseg.storage.buckets import S3Options


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (["--streaming", "a", "b"], {"streaming": True}),
        (["a", "--num_workers", "3", "b"], {"num_workers": 3}),
        (["--temp_location=two words", "a", "b"], {"temp_location": "two words"}),
        (["--experiment", "x", "a", "--experiment=y", "--", "b"], {"experiments": ["x", "y"]}),
    ],
)
def test_beams_options_take_only_their_own_values(words, options):
    args = _parse(["fit", "--output=my model.json", *words])
    assert (args.inputs, args.output, args.beam_options) == (["a", "b"], "my model.json", options)


def test_the_storage_options_in_either_spelling():
    args = _parse(["report", "out", "--output", "site", "--aws_endpoint_url", "http://localhost", "--s3_verify=False"])
    assert storage_of(args).s3 == S3Options(endpoint_url="http://localhost", verify=False)
