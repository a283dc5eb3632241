import re
import unicodedata
import zlib

import numpy as np
import pytest
from front_end_checks import accuracy, assert_same, check_contract, learned, named
from scipy import sparse

from selftaught.kinds.text.terms import N_COLUMNS, Terms
from selftaught.kinds.text.tokens import TextBatch
from selftaught.kinds.text.vectors import _loadings


def words_of(*texts):
    batch = TextBatch(texts)
    return batch.strings(*batch.words()[:2])


def vocabulary(seed, n_topics=4):
    letters = np.random.default_rng(seed).choice(list("abcdefghijklmnopqrstuvwxyz"), (n_topics, 150, 6))
    return [["".join(word) for word in topic] for topic in letters]


def documents(topics, n, length, seed):
    rng, labels = np.random.default_rng(seed), np.arange(n) % len(topics)
    return [" ".join(rng.choice(topics[label], length)) for label in labels], labels


def weight_of_topics(front_end):
    return next(block.weight for block in front_end.feature_blocks if block.name == "topics")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Straße, 42x", ["strasse", ",", "42", "x"]),
        ("cafe\u0301 \uff21\uff22", ["café", "ab"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("wifi坏了", ["wifi", "坏", "了", "坏了"]),
        ("แมว", ["แม", "มว", "แมว"]),
        ("", []),
    ],
)
def test_words(text, words):
    assert words_of(text) == words


def test_words_match_a_regular_expression():
    def expected(text):
        text, unspaced = unicodedata.normalize("NFKC", text).casefold(), "([坏了か]+)|([แม๑]+)"
        words = re.findall(r"[^\W\d_](?:[^\W\d_]|[\u093f\u0334])*|\d+|[^\w\s]", re.sub(unspaced, " ", text))
        for syllables, letters in re.findall(unspaced, text):
            run, sizes = (syllables, (1, 2)) if syllables else (letters, (2, 3))
            words += [run[i : i + size] for size in sizes for i in range(max(1, len(run) - size + 1))]
        return words

    rng, alphabet = np.random.default_rng(0), list("aBßह\u093f\u0334 \n_7٣²፩,🙂坏了かแม๑\ud800")
    texts = ["".join(alphabet[i] for i in rng.integers(len(alphabet), size=n % 25)) for n in range(1500)]
    assert words_of(*texts) == [word for text in texts for word in expected(text)]
    for together, alone in zip(Terms().count(texts), Terms().count(texts[1030:1033]), strict=True):
        assert_same([together[1030:1033]], [alone], 0)


def test_columns_are_those_that_saved_models_expect():
    counts = Terms().count(["Printer printing 12 99"])[0]
    expected = {
        zlib.crc32(stem) % N_COLUMNS: pytest.approx((1 + np.log(2)) * (1 + 50 / (50 + first)))
        for stem, first in ((b"print", 0), (b"00", 2))
    }
    assert dict(zip(counts.indices, counts.data, strict=True)) == expected
    code = 0
    for letter in " ok ":
        code = (code + ord(letter)) * 0x9E3779B97F4A7C15 % 2**64
    assert Terms().count(["OK"])[1].indices.tolist() == [code >> 44]


def test_contract_holds_for_odd_texts(tmp_path):
    topics = vocabulary(0)
    front_end = learned("text", documents(topics, 8, 10, 0)[0], documents(topics, 60, 30, 1)[0])
    odd = ["", " \n", "a", "🙂🙂", "lone \ud800 half", "x" * 100_000, " ".join(topics[0] * 100)]
    check_contract(front_end, odd, tmp_path)
    assert all(map(sparse.issparse, front_end.encode(odd)[:2]))


@pytest.mark.parametrize("pool", [None, ["only one"], ["same words here"] * 50, ["?", "!"]])
def test_a_pool_too_poor_for_word_vectors(pool, tmp_path):
    front_end = learned("text", ["red apple", "blue sky"], pool)
    assert [block.name for block in front_end.feature_blocks] == ["words", "spelling"]
    check_contract(front_end, ["red sky", "apple"], tmp_path)


def test_a_related_pool_links_texts_that_share_no_word():
    topics = vocabulary(0)
    texts, labels = documents(topics, 208, 4, 0)
    taught = learned("text", texts[:8], documents(topics, 400, 30, 1)[0])
    assert accuracy(learned("text", texts[:8]), texts, labels, 8) < 0.6
    assert accuracy(taught, texts, labels, 8) > 0.95
    assert weight_of_topics(taught) == 1
    assert any(set(taught.patterns(1)[0]) <= set(topic) for topic in topics)


def test_a_pool_of_shuffled_or_foreign_words_earns_no_weight():
    topics = vocabulary(0)
    texts = documents(topics, 20, 60, 0)[0]
    for other in ([[word for topic in topics for word in topic]], vocabulary(1)):
        assert weight_of_topics(learned("text", texts, documents(other, 400, 30, 1)[0])) < 0.03


def test_words_that_nothing_learned_from_still_count():
    front_end = learned("text", documents(vocabulary(0), 40, 20, 0)[0])
    words = named(front_end, ["zyxt quorble", "quorble", "flimflam"])["words"]
    assert words[0] @ words[1] == pytest.approx(0.5**0.5, abs=0.01)
    assert words[0] @ words[2] == 0


def test_a_language_without_spaces():
    texts = [
        "我的打印机卡纸了",
        "请把退款打到我的账户",
        "打印机没有墨水",
        "什么时候能收到退款",
        "退款还没到账",
    ]
    assert accuracy(learned("text", texts[:2]), texts, [0, 1, 0, 1, 1], 2) == 1


def test_a_few_long_documents_teach_as_many_short_ones_do():
    topics = vocabulary(0)
    book = " ".join(documents(topics, 40, 2000, 1)[0])
    texts, labels = documents(topics, 108, 4, 0)
    assert accuracy(learned("text", texts[:8], [book]), texts, labels, 8) > 0.95


def test_loadings_match_the_singular_value_decomposition():
    matrix = sparse.random_array((40, 90), density=0.3, dtype=np.float32, rng=0).tocsr()
    _, values, axes = np.linalg.svd(matrix.toarray(), full_matrices=False)
    np.testing.assert_allclose(abs(_loadings(matrix, 0)[:, :5]), abs(axes.T * values)[:, :5], atol=1e-3)


def test_an_unrelated_pool_leaves_the_term_weights_alone():
    texts = documents(vocabulary(0), 8, 10, 0)[0]
    pool = [f"{text} {texts[0].split()[0]}" for text in documents(vocabulary(1), 200, 30, 1)[0]]
    with_pool, without = learned("text", texts, pool), learned("text", texts)
    assert_same(
        *([named(own, texts)["words"] @ named(own, texts)["words"].T] for own in (with_pool, without))
    )


@pytest.mark.parametrize(("n_labelled", "muted"), [(8, True), (160, False)])
def test_a_related_pool_mutes_a_common_word_only_while_labels_are_few(n_labelled, muted):
    texts = documents(vocabulary(0), n_labelled, 30, 0)[0]
    pool = [f"{text} quorble" for text in documents(vocabulary(0), 400, 30, 1)[0]]
    words = named(learned("text", texts, pool), ["quorble zyxt", "quorble"])["words"]
    assert (words[0] @ words[1] < 0.5) == muted


@pytest.mark.parametrize("n_labelled", [12, 320])
def test_the_pool_can_be_taken_out_of_encoded_texts(n_labelled):
    texts = documents(vocabulary(0), n_labelled, 20, 0)[0]
    pool = documents(vocabulary(0), 400, 30, 1)[0]
    texts, new = [*texts, texts[0]], [*pool[:20], "", "quorble 打印机"]
    front_end, expected = learned("text", texts, pool), learned("text", texts)
    plain, convert = front_end.without_pool(front_end.encode(texts))
    assert_same(convert(front_end.encode(new)), plain.encode(new), 1e-4)
    assert_same(plain.encode(new)[:2], expected.encode(new)[:2], 1e-4)
    weights = [[block.weight for block in own.feature_blocks] for own in (plain, expected)]
    np.testing.assert_allclose(*weights, rtol=1e-3)
