import pickle
import random
import sys
import types

import neat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoarena.errors import UserError
from evoarena.neat.config import KEYS, ConfigText, resolve_config
from evoarena.neat.package import import_neat

SAMPLE = """\
[NEAT]
pop_size = 12
fitness_threshold = 3.5
reset_on_extinction = True
no_fitness_termination = False

[DefaultGenome]
num_inputs = 2
num_outputs = 1
num_hidden = 0
feed_forward = True
initial_connection = full
activation_default = tanh
activation_options = tanh relu
weight_mutate_rate = 0.75
weight_max_value = 8
bias_max_value = 8

[DefaultSpeciesSet]
compatibility_threshold = 2.5

[DefaultReproduction]
elitism = 2
"""


def resolve(text=SAMPLE, notes=None, inputs=2, outputs=(1,), **options):
    source = ConfigText(text, "sample.cfg") if isinstance(text, str) else text
    say = [].append if notes is None else notes.append
    return resolve_config(source, inputs=inputs, outputs=outputs, say=say, **options)


def edited(old, new):
    assert old in SAMPLE
    return SAMPLE.replace(old, new)


def refusal(text=SAMPLE, **options):
    with pytest.raises(UserError) as caught:
        resolve(text, **options)
    return str(caught.value)


def load_stock(path):
    return neat.Config(
        neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation, path
    )


def all_settings(config):
    parts = (config, *(part for name, part in vars(config).items() if name.endswith("_config")))
    return {key: value for part in parts for key, value in vars(part).items() if key in KEYS}


def evolve(config, generations=2):
    def score(genomes, _):
        for key, genome in genomes:
            genome.fitness = 10.0 + key % 7

    state = random.getstate()
    try:
        population = neat.Population(config, seed=0)
        population.run(score, generations)
    finally:
        random.setstate(state)
    return population


@pytest.mark.parametrize(("inputs", "outputs"), [(9, (2,)), (4, (2, 1))])
def test_public_configs_resolve_to_what_stock_neat_loads(reference_data, tmp_path, inputs, outputs):
    paths = [path for path in (reference_data / "neat-configs").glob("*.cfg") if "spiking" not in path.name]
    assert len(paths) >= 14
    for path in paths:
        notes = []
        resolved = resolve(path, notes, inputs, outputs)
        (tmp_path / "in effect").write_text(resolved.text)
        assert all_settings(load_stock(tmp_path / "in effect")) == all_settings(resolved.build())
        assert resolve(resolved.text, None, inputs, outputs).text == resolved.text
        assert resolved.build().genome_config.num_inputs == inputs
        assert resolved.outputs in outputs
        assert any("RecurrentNetwork" in note for note in notes) == ("ctrnn" in path.name)


def test_the_public_spiking_config_is_refused(reference_data):
    assert "(Izhikevich)" in refusal(reference_data / "neat-configs" / "upstream_v200_spiking.cfg")


def test_the_text_has_every_key_of_neat_python_and_needs_no_change(tmp_path):
    resolved = resolve(overrides={"seed": 2**60 + 1})
    (tmp_path / "config").write_text(resolved.text)
    load_stock(tmp_path / "config").save(tmp_path / "saved")
    lines = (tmp_path / "saved").read_text().splitlines()
    assert {line.split()[0] for line in lines if "=" in line} == KEYS
    notes = []
    assert resolve(resolved.text, notes) == resolved
    assert notes == []
    assert resolved.seed == 2**60 + 1


def test_a_built_config_is_fresh_and_saves_and_pickles(tmp_path):
    resolved = resolve(edited("= full", "= partial_direct 0.5"), inputs=3)
    config = resolved.build()
    assert type(config) is neat.Config
    assert config.genome_config is not resolved.build().genome_config
    config.save(tmp_path / "saved")
    assert resolve(tmp_path / "saved", inputs=3) == resolved
    assert all_settings(load_stock(tmp_path / "saved")) == all_settings(config)
    evolve(config)
    assert all_settings(pickle.loads(pickle.dumps(config))) == all_settings(config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_saved_on_windows(tmp_path, encoding):
    mark = "\ufeff" if "16" in encoding else ""
    (tmp_path / "config").write_bytes(f"{mark}{SAMPLE}# café".replace("\n", "\r\n").encode(encoding))
    assert resolve(tmp_path / "config") == resolve()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 12", "= 12  # 100% = a dozen"),
        ("= 12", "= 12; a dozen"),
        ("= 12", ": 12.0"),
        ("= 12", '= "12"'),
        ("= 12", "= 12\npop_size = 12"),
        ("= 12", "= 12\ngenerations = 50\nseed = None"),
        ("= 12", "=\n  12"),
        ("\n", "\n\t "),
        ("[NEAT]\n", ""),
        ("[NEAT]\npop_size", "[ neat ] ; general\nPop_Size"),
        ("= True", "= yes"),
        ("= True", "= 1"),
        ("= 12", "\N{FULLWIDTH EQUALS SIGN}\N{NO-BREAK SPACE}12"),
        ("= 0.75", "= 75%"),
        ("bias_max_value = 8", "bias_max_value = %(weight_max_value)s"),
        ("tanh relu", "Tanh,  ReLU # sigmoid"),
        ("tanh relu", "['tanh', 'relu']"),
        ("tanh relu", "tanh\n    relu"),
        ("[DefaultGenome]", "[LanderGenome]"),
        ("[DefaultGenome]", "[Brain]"),
        ("[DefaultGenome]", "[OtherGenome]\nnum_hidden = 7\n[DefaultGenome]"),
        ("[DefaultGenome]", "[DefaultGenome]\nmy_own_setting = 1"),
        ("[DefaultReproduction]", "[DefaultReprodution]"),
        ("[DefaultReproduction]\n", ""),
        ("elitism = 2", "elitism = 2\n[Gym]\nseed = 3\nanything at all"),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    assert resolve(edited(old, new)) == resolve()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pop_size", "popsize", "line 2: unknown key 'popsize'. Did you mean pop_size"),
        ("weight_mutate_rate", "weight_mutation_rate", "Did you mean weight_mutate_rate"),
        ("= 12", "= 12\npop_size = 13", "line 3: pop_size has another value on line 2"),
        ("= 12", " 12", "is not `key = value`"),
        ("= 12", "= 2.000", "thousands"),
        ("= 12", "= 12.5", "whole number"),
        ("= 12", "= 1e9", "limit of 100,000"),
        ("= 12", "= 12\nseed = abc", "seed is 'abc'"),
        ("= 0.75", "= 0,75", "a point for decimals"),
        ("= 0.75", "= 1.5", "from 0 to 1"),
        ("= 3.5", "= nan", "must be a number"),
        ("= 8", "= inf", "finite"),
        ("= 8", "= -40", "weight_min_value (-30) is above weight_max_value (-40)"),
        ("= True", "= maybe", "True or False"),
        ("= full", "= ful", "Did you mean full"),
        ("= full", "= partial", "`partial 0.5`"),
        ("= full", "= full 0.5", "full alone"),
        ("tanh relu", "", "function names"),
        ("num_hidden = 0", "num_hidden = 1000000", "past the limit of 2,000,000"),
        ("[DefaultGenome]", "[AGenome]\nnum_hidden = 1\n[BGenome]", "[AGenome] and [BGenome]"),
        ("[DefaultGenome]", "[IZGenome]", "spiking"),
        ("[DefaultGenome]", "[phenotype]", "before neat-python 0.9"),
        (SAMPLE, "", "not a NEAT config"),
    ],
)
def test_refusals_name_the_cause(old, new, message):
    assert message in refusal(edited(old, new))


def test_all_problems_come_at_once_and_nothing_is_said():
    notes = []
    text = edited("= 12", "= many").replace("elitism", "elitsm").replace("relu", "rleu")
    message = refusal(text, notes=notes, overrides={"conn_add_prob": 2})
    assert "sample.cfg has 4 problems" in message
    assert all(word in message for word in ("'many'", "mean elitism", "mean relu", "--set: conn_add_prob"))
    assert notes == []


def test_a_population_too_large_for_memory_is_refused():
    assert "pop_size times the genes" in refusal(inputs=100_000, overrides={"pop_size": 1000})


def test_a_missing_or_oversized_file_is_named(tmp_path):
    assert "Cannot read the NEAT config" in refusal(tmp_path / "absent")
    (tmp_path / "large").write_text(SAMPLE * 2000)
    assert "past the limit" in refusal(tmp_path / "large")


def test_an_old_config_gets_the_old_defaults_each_said_once():
    notes = []
    config = resolve(edited("no_fitness_termination = False", ""), notes).build()
    assert config.genome_config.single_structural_mutation is False
    assert config.reproduction_config.min_species_size == 2
    assert resolve().build().reproduction_config.min_species_size == 1
    for key in ("single_structural_mutation", "min_species_size", "no_fitness_termination"):
        assert sum(key in note for note in notes) == 1
    assert not any("\n" in note for note in notes)


def test_sizes_for_another_task_drop_the_threshold():
    resolved = resolve(inputs=4, outputs=(2, 1))
    assert (resolved.outputs, resolved.threshold) == (1, None)
    assert not resolved.build().no_fitness_termination  # or run() without a length would raise
    assert evolve(resolved.build()).generation == 2
    assert resolve(outputs=(3, 2)).outputs == 3
    assert resolve(inputs=4, overrides={"fitness_threshold": 9}).threshold == 9


def test_missing_sizes_come_from_the_env_and_keep_the_threshold():
    text = edited("num_inputs = 2\nnum_outputs = 1\n", "")
    resolved = resolve(text, inputs=4, outputs=(2, 1))
    assert (resolved.outputs, resolved.threshold) == (2, 3.5)
    assert "num_inputs is missing" in refusal(text, inputs=None, outputs=())
    assert resolve(inputs=None, outputs=()) == resolve()


def test_no_fitness_termination_hides_the_threshold_until_one_is_set():
    text = edited("termination = False", "termination = True")
    assert resolve(text).threshold is None
    assert resolve(text, overrides={"fitness_threshold": "7"}).threshold == 7


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"pop_size": "40", "feed_forward": False}, {"pop_size": 40, "feed_forward": False}),
        ({"pop_size": 2}, {"elitism": 1}),
        ({"activation_default": "sin"}, {"activation_options": ["tanh", "relu", "sin"]}),
        ({"aggregation_default": "max"}, {"aggregation_options": ["max"]}),
        ({"activation_options": "sin"}, {"activation_default": "sin"}),
        ({"activation_options": ["sin", "abs"]}, {"activation_default": "random"}),
    ],
)
def test_overrides_bring_along_what_they_need(overrides, expected):
    assert all_settings(resolve(overrides=overrides).build()).items() >= expected.items()


def test_an_override_stands_in_for_a_bad_value_and_is_checked_itself():
    assert resolve(edited("= 12", "= many"), overrides={"pop_size": 20}).population == 20
    assert "Did you mean pop_size" in refusal(overrides={"popsize": 20})
    assert "the env needs 2" in refusal(overrides={"num_inputs": 5})
    assert "with pop_size = 12" in refusal(overrides={"elitism": 12})


@pytest.mark.parametrize("name", ["swish", "gelu", "sinc", "relu6", "MySigmoid_2"])
def test_own_functions_pass_only_when_the_caller_can_add_them(name):
    notes = []
    config = resolve(edited("relu", name), notes, own_functions=True).build()
    assert config.genome_config.activation_options == ["tanh", name]
    assert any(f"add_activation({name!r}" in note for note in notes)
    assert f"Unknown activation {name!r}" in refusal(edited("relu", name))


@pytest.mark.parametrize(("name", "meant"), [("sigmod", "sigmoid"), ("tahn", "tanh"), ("reluu", "relu")])
def test_a_misspelt_function_is_refused_even_so(name, meant):
    assert f"Did you mean {meant}?" in refusal(edited("relu", name), own_functions=True)


def test_the_function_of_neat_pythons_example_is_dropped_unless_it_can_be_added():
    text = edited("tanh", "my_sinc_function")
    assert resolve(text).build().genome_config.activation_default == "relu"
    assert resolve(text, own_functions=True).build().genome_config.activation_default == "my_sinc_function"


@pytest.mark.parametrize("kind", ["full", "fs_neat", "partial 0.5"])
def test_hidden_nodes_bring_no_warning_per_genome(kind, capsys):
    config = resolve(overrides={"initial_connection": kind, "num_hidden": 2}).build()
    assert len(evolve(config, generations=0).population) == 12
    assert capsys.readouterr().err == ""


def test_a_continuous_time_config_is_told_its_network():
    notes = []
    resolve(notes=notes, overrides={"time_constant_init_mean": 0.1, "feed_forward": "no"})
    assert sum("RecurrentNetwork" in note for note in notes) == 1


ODD_VALUES = ["", "0", "1", "-1", "2", "0.5", "1e308", "-1e308", "nan", "inf", "none", "random", "uniform"]
ODD_VALUES += ["%", "%(seed)s", "9" * 5000, "no", "max", "partial 0", "fs_neat_hidden", "cube sin", "[", "\0"]
POSITIONS = st.integers(0, 10_000)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(sorted(KEYS)), st.sampled_from(ODD_VALUES), max_size=2),
    st.lists(st.tuples(POSITIONS, st.integers(0, 60), st.text("\n =#[]%.-01a\0é", max_size=2)), max_size=2),
)
def test_a_damaged_config_is_refused_or_runs(replacements, splices):
    kept = [line for line in resolve().text.splitlines() if line.partition(" ")[0] not in replacements]
    text = "\n".join([*kept, *(f"{key} = {value}" for key, value in replacements.items())])
    for position, length, inserted in splices:
        start = position % len(text)
        text = text[:start] + inserted + text[start + length :]
    try:
        resolved = resolve(text)
    except UserError as error:
        assert "sample.cfg" in str(error)
        return
    assert resolve(resolved.text) == resolved
    small = resolve(resolved.text, overrides={"pop_size": 6, "fitness_threshold": "inf"})
    assert len(evolve(small.build(), generations=1).population) == 6


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({}, "pip uninstall -y neat\n"),
        ({"DefaultGenome": object}, "is older than 2.0"),
        ({"DefaultGenome": object, "__version__": "2.1.0"}, "is 2.1.0"),
        (None, "not installed"),
    ],
)
def test_the_wrong_neat_package_gets_the_pip_lines(monkeypatch, attributes, message):
    assert import_neat() is neat
    monkeypatch.setitem(
        sys.modules, "neat", None if attributes is None else types.SimpleNamespace(**attributes)
    )
    with pytest.raises(UserError, match=r'pip install .*"neat-python>=2.0,<2.1"') as caught:
        import_neat()
    assert message in str(caught.value)
