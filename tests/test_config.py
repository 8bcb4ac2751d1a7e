import re

import pytest

from voiceagent.config import Config, _keys, load_config
from voiceagent.errors import UserError
from voiceagent.files import bundled


def load(tmp_path, text, encoding="utf-8", **overrides):
    path = tmp_path / "voiceagent.toml"
    path.write_bytes(text.encode(encoding))
    return load_config(path, overrides)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('langauge = "en"', 'Did you mean "language"'),
        ("[budgets_ms]\nrecognitoin = 5", 'Did you mean "budgets_ms.recognition"'),
        ('[llm]\narea = "Hall"', 'Did you mean "area"'),
        ('Area = "Hall"', 'Did you mean "area"'),
        ("[listening]\npause_ms = 5", "listening.pause_ms: Input should be greater"),
        ('[llm]\nserver = "localhost:1"', '"off", "embedded" or a URL'),
        ('language = "klingon"', "use one of"),
        ("area = Hall", "not valid TOML"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 2_000_001, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_fix(tmp_path, text, advice):
    with pytest.raises(UserError, match=re.escape(advice)):
        load(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_way_of_saving_reads_the_same(tmp_path, encoding):
    config = load(tmp_path, 'area = "Küche"\r\nlanguage = "ZH_cn"\r\n', encoding)
    assert (config.area, config.language) == ("Küche", "zh-CN")


def test_options_win_and_paths_count_from_the_file(tmp_path):
    config = load(tmp_path, 'area = "Hall"\n[home]\nfile = "my.yaml"', area="Office")
    assert (config.area, config.home.file) == ("Office", tmp_path / "my.yaml")


@pytest.mark.parametrize("path", sorted(bundled("configs").glob("*.toml")), ids=lambda path: path.name)
def test_examples_load_with_their_comments_switched_on(tmp_path, path):
    assert isinstance(load(tmp_path, re.sub(r"(?m)^#(?=[\w\[\"])", "", path.read_text("utf-8"))), Config)


def test_the_reference_example_has_every_key():
    text = bundled("configs/voiceagent.toml").read_text("utf-8")
    assert [key for key in _keys(Config) if not re.search(rf"\b{key.rpartition('.')[2]}\b ?[=\].]", text)] == []
