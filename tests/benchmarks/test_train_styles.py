import numpy as np

from storyseg.fitting import style
from tests.storyseg.support import corpus


def test_the_scaling_puts_programs_at_about_one_from_their_show(monkeypatch):
    from tools.train_styles import train

    shows = {name: corpus(name, 30) for name in ("xwlb/dev", "cankao/dev", "shows/ntd-jinwen")}
    scalings = train(shows)
    monkeypatch.setattr(style, "scalings", lambda: scalings)
    styles = [[style.style_of(each, style.excerpt_of(each))[0] for each in show] for show in shows.values()]
    assert 0.7 < np.median([np.var(show, axis=0).sum() for show in styles]) < 1.4
    features = scalings[style.HAN].features
    assert features[ord("國")] == features[ord("国")] < features[ord("。")] == style.WORDING
