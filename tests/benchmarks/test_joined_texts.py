from benchmarks import joined_texts


def test_each_corpus_is_read_as_plain_sentences(tmp_path):
    tree = "\n(\n (S (sn (da0ms0 El el) (np00000 Mar_Menor Mar_Menor))\n    (v (vmis3s0 subió subir))\n    (Fp . .)))"
    for name in ("7_2000_1.tbf", "7_2000_2.tbf", "a1-0.tbf"):
        (tmp_path / name).write_text(tree, "latin-1")
    (tmp_path / "corpus2").mkdir()
    (tmp_path / "corpus2" / "a.tsv").write_text("A_1-1\t題\t\nA_1-2\t雨だ。\t\n", "euc-jp")
    (tmp_path / "a.cha").write_text("@Begin\n*XXA:\t落雨 喇 ,\n\t係 咪 ?\n%mor:\tv|lok6\n", "utf-8")
    assert list(joined_texts.spanish(tmp_path)) == [["El Mar Menor subió."] * 2]
    assert list(joined_texts.japanese(tmp_path)) == [["雨だ。"]]
    assert list(joined_texts.cantonese(tmp_path)) == [["落雨喇，係咪？"]]


def test_each_label_is_the_first_sentence_of_a_text():
    texts = [[f"{text}-{sentence}" for sentence in range(text % 4)] for text in range(20)]
    programs = joined_texts.join(texts)
    opening = [program.utterances[start].text for program in programs for start in program.story_starts]
    assert sorted(opening) == sorted(text[0] for text in texts if text)
