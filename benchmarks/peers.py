"""The scripts that people use instead. They need the `peers` extra, and none of them calls storyseg's text handling."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, product
from typing import Any, NamedTuple

import numpy as np

from storyseg.program import Program

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_UNPUNCTUATED = {"zh": 25, "en": 150}  # characters
_SENTENCE_END = re.compile(r"[.!?。！？]\W*$")
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")


class Peer(NamedTuple):
    prepare: Callable[[list[str], str], Any]  # from sentences and their language
    cut: Callable[[Any, Any], list[int]]  # from that and a setting, to the sentences that open a story
    settings: Sequence[Any]  # the benchmark picks among these on the answers
    languages: tuple[str, ...] = ("zh", "en")
    slow: bool = False


def sentences_of(program: Program) -> tuple[list[int], list[str]]:
    """Each sentence's first utterance, and its text. Caption lines and bare clauses are joined up."""
    starts: list[int] = []
    texts: list[str] = []
    for index, utterance in enumerate(program.utterances):
        if texts and len(texts[-1]) < MAX_UNPUNCTUATED[program.language] and not _SENTENCE_END.search(texts[-1][-4:]):
            texts[-1] += " " + utterance.text
        else:
            starts.append(index)
            texts.append(utterance.text)
    return starts, texts


@cache
def word_cutter(name: str) -> Callable[[str], list[str]]:
    if name == "rjieba":
        import rjieba

        return rjieba.cut
    import jieba

    jieba.setLogLevel(logging.WARNING)
    return jieba.lcut


def tfidf(tokenizer: str | None, min_sentences: int, sentences: list[str], language: str) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer

    options: dict[str, Any] = {"stop_words": "english"}
    if tokenizer:
        cut = word_cutter(tokenizer)
        options = {"analyzer": lambda text: [word for word in cut(text) if len(word) > 1]}
    return TfidfVectorizer(min_df=min_sentences, **options).fit_transform(sentences).toarray()


@cache
def _encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MINILM, device="cpu")


def minilm(sentences: list[str], language: str) -> np.ndarray:
    return _encoder().encode(sentences, normalize_embeddings=True, show_progress_bar=False)


def change_points(vectors: np.ndarray, setting: tuple[int, float]) -> list[int]:
    """ruptures' compiled search. On unit vectors the linear kernel is the cosine, and costs less."""
    import ruptures
    from scipy.ndimage import uniform_filter1d

    window, penalty = setting
    if window > 1:  # short sentences say more together with their neighbours
        vectors = uniform_filter1d(vectors, window, axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return ruptures.KernelCPD(kernel="linear", min_size=2).fit(vectors).predict(pen=penalty)[:-1]


def paragraphs(sentences: list[str], language: str) -> list[str]:
    """TextTiling reads Latin letters only, so each Chinese word becomes a made-up one."""
    if language == "zh":
        words: dict[str, int] = {}
        cut = word_cutter("rjieba")
        numbered = ([words.setdefault(word, len(words)) for word in cut(text) if len(word) > 1] for text in sentences)
        sentences = [" ".join(f"zh{number:05}" for number in each).translate(_DIGITS_AS_LETTERS) for each in numbered]
    return [sentence + "\n\n" for sentence in sentences]


def texttiling(texts: list[str], setting: tuple[int, int]) -> list[int]:
    """With scikit-learn's stop words, since NLTK's own are a download."""
    from nltk.tokenize import TextTilingTokenizer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words, blocks = setting
    try:
        tiles = TextTilingTokenizer(w=words, k=blocks, stopwords=ENGLISH_STOP_WORDS).tokenize("".join(texts))
    except ValueError:  # the text is too short for it
        return []
    ends = list(accumulate(map(len, texts)))
    return sorted(
        {int(np.searchsorted(ends, offset)) + 1 for offset in accumulate(map(len, tiles[:-1]))} - {len(texts)}
    )


_SEARCHES = list(product((1, 3), np.geomspace(0.7, 5, 22).round(2).tolist()))  # window and penalty
# "trimmed" leaves out the words of one sentence only, which scikit-learn keeps by default. The search is then faster.
PEERS = {
    "jieba-ruptures": Peer(partial(tfidf, "jieba", 1), change_points, _SEARCHES, ("zh",)),
    "rjieba-ruptures": Peer(partial(tfidf, "rjieba", 1), change_points, _SEARCHES, ("zh",)),
    "rjieba-ruptures-trimmed": Peer(partial(tfidf, "rjieba", 2), change_points, _SEARCHES, ("zh",)),
    "tfidf-ruptures": Peer(partial(tfidf, None, 1), change_points, _SEARCHES, ("en",)),
    "tfidf-ruptures-trimmed": Peer(partial(tfidf, None, 2), change_points, _SEARCHES, ("en",)),
    "texttiling": Peer(paragraphs, texttiling, [(20, 10), (10, 6), (40, 6)], slow=True),
    "minilm-ruptures": Peer(minilm, change_points, _SEARCHES, slow=True),
}


def run(peer: Peer, program: Program, settings: Sequence[Any]) -> list[list[tuple[int, int]]]:
    """A program's boundaries under each of the settings."""
    starts, sentences = sentences_of(program)
    prepared = peer.prepare(sentences, program.language)
    if len(settings) > 1 and peer.cut is change_points:  # the same distances in fewer dimensions, to tune quickly
        prepared = np.linalg.qr(prepared.T, mode="r").T.copy()
    return [[(starts[index], 0) for index in peer.cut(prepared, setting)] for setting in settings]
