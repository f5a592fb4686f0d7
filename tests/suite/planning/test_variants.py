import pytest

from pybench.suite.errors import BadInput
from pybench.suite.planning.settings import load_settings
from pybench.suite.planning.variants import DEFAULT_FRAMEWORKS, resolve_variants, variant_fingerprint

BY_HAND = '[variants."jax:byhand"]\nsource = "by_hand.py"\n'


def resolve(folder, *names, settings=""):
    folder.mkdir(exist_ok=True)
    (folder / "pybench.toml").write_text(settings)
    return resolve_variants(names, load_settings(folder))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ((), DEFAULT_FRAMEWORKS),
        (("dace", "numpy", "dace"), ("numpy", "dace")),
        (("jax:unroll",), ("jax:unroll",)),
        (("all",), ("numpy", "jax", "numba", "pythran", "dace")),
    ],
)
def test_only_what_is_asked_for_is_timed_each_once_with_numpy_first(tmp_path, names, expected):
    assert tuple(variant.name for variant in resolve(tmp_path, *names)) == expected


def test_a_user_may_redefine_a_built_in_variant(tmp_path):
    (variant,) = resolve(tmp_path, "jax:unroll", settings='[variants."jax:unroll"]\noptions = { a = 1 }')
    assert variant.options == {"a": 1}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nmba", "Did you mean numba"),
        ("jax:mine", "Variants are defined in pybench.toml"),
        ("jax:byhand", "by_hand.py, which does not exist"),
    ],
)
def test_an_unknown_name_or_a_missing_file_is_named(tmp_path, name, message):
    with pytest.raises(BadInput, match=message):
        resolve(tmp_path, name, settings=BY_HAND)


def test_a_fingerprint_follows_the_code_and_options_but_not_the_path_or_line_ends(tmp_path):
    def fingerprint(folder, code, options=""):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "by_hand.py").write_bytes(code)
        return variant_fingerprint(*resolve(tmp_path / folder, "jax:byhand", settings=BY_HAND + options))

    first = fingerprint("a", b"x = 1\n")
    assert fingerprint("b", b"x = 1\r\n") == first
    assert first not in (fingerprint("c", b"x = 2\n"), fingerprint("d", b"x = 1\n", "options = { a = 1 }"))
