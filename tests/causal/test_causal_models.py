import gzip
import json
from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import duel

import whywins
from whywins import InputError
from whywins.causal.evidence import gather
from whywins.causal.fitting import fit_default
from whywins.causal.network import Edge, Network
from whywins.causal.queries import intervene
from whywins.causal.rules import matching
from whywins.causal.variables import Variable


def fitted(table, subsamples=8):
    return fit_default(gather(table, "a", "b"), "a", "b", subsamples, 0)


def coin(rng, log_odds):
    return rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))


def noise(rng, rows, count):
    return {f"noise{k}": rng.normal(size=rows) for k in range(count)}


@pytest.mark.parametrize("seed", range(4))
def test_causes_are_found_and_a_correlated_decoy_is_not(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 1200))
    features = {"x": x, "y": y, "decoy": x + rng.normal(0, 0.5, 1200), **noise(rng, 1200, 6)}
    assert set(fitted(duel(features, coin(rng, 2.5 * x - 2 * (y > 0.3)))).network.causes) == {"x", "y"}


def test_a_mediator_is_the_direct_cause_and_never_reaches_a_pre_run_rule(with_whole_forests):
    rng = np.random.default_rng(0)
    size = rng.normal(size=1500)
    steps = size + rng.normal(0, 0.7, 1500)
    model = whywins.explain(on=duel({"size": size}, coin(rng, 3 * steps), {"steps_a": steps}), subsamples=5)
    assert model.causes == ["steps_a[a]"]
    assert set(model.graph().edges) == {("size", "steps_a[a]"), ("steps_a[a]", "dominance")}
    assert {condition.indicator for rule in model.rules for condition in rule.conditions} == {"size"}
    assert model.accuracy["post_run"] > model.accuracy["pre_run"] > model.accuracy["majority"] + 0.1
    assert all(
        abs(band["predicted"] - band["observed"]) < 0.1 for band in model.accuracy["calibration"] if band["count"] > 100
    )


@pytest.mark.parametrize(
    ("name", "outcome"), [("asia", "dysp"), ("survey", "T"), ("sachs", "Akt"), ("earthquake", "JohnCalls")]
)
def test_known_networks(name, outcome):
    from pgmpy.readwrite import BIFReader

    text = gzip.decompress((files("pgmpy") / f"utils/example_models/{name}.bif.gz").read_bytes()).decode()
    known = BIFReader(string=text).get_model()
    rows = known.simulate(9000, seed=0, show_progress=False)
    codes = {column: pd.factorize(rows[column], sort=True)[0] for column in sorted(rows)}
    network = fitted(duel({k: v for k, v in codes.items() if k != outcome}, codes[outcome] == 0), 4).network
    assert set(network.causes) == set(known.get_parents(outcome))


def test_noise_yields_no_claim():
    statuses = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        statuses.append(fitted(duel(noise(rng, 400, 25), rng.random(400) < 0.6), 0).status)
    assert statuses.count("no pattern") >= 19


def test_held_out_accuracy_on_hundreds_of_noise_features_is_the_baseline(with_whole_forests):
    rng = np.random.default_rng(1)
    model = whywins.explain(on=duel(noise(rng, 120, 300), rng.random(120) < 0.5))
    assert (model.causes, model.to_dict()["edges"], len(model.rules)) == ([], [], 1)
    assert model.accuracy["pre_run"] < 0.62


@pytest.mark.parametrize(
    ("rows", "losses", "status"), [(80, 0, "one-sided"), (80, 3, "one-sided"), (12, 6, "too few"), (1, 0, "too few")]
)
def test_nothing_is_invented_from_too_little(rows, losses, status):
    model = whywins.explain(on=duel({"x": np.arange(rows)}, np.arange(rows) >= losses))
    assert (model.status, model.rules[0].wins) == (status, rows - losses)
    assert (model.causes, [rule.conditions for rule in model.rules]) == ([], [()])
    assert whywins.write_report(model, "report.html").is_file()


def test_a_pattern_that_the_rules_miss_is_admitted(with_whole_forests):
    x, y = np.random.default_rng(0).random((2, 300))
    model = whywins.explain(on=duel({"x": x, "y": y}, (x > 0.5) ^ (y > 0.5)))
    intervals = model.accuracy["intervals"]
    assert intervals["random_forest"][0] > intervals["rules"][1]
    assert f"{model.accuracy['random_forest']:.1%}" in model.conclusions()[-1]


def test_copies_are_merged_and_named():
    rng = np.random.default_rng(0)
    x = rng.random(500)
    model = whywins.explain(on=duel({"x": x, "x_squared": x * x}, coin(rng, 6 * (x > 0.5) - 3)), subsamples=3)
    assert model.causes == ["x"]
    assert "x_squared" in " ".join(model.conclusions())


def test_rules_cover_every_instance_once_with_missing_values_too():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 900))
    x[:200] = np.nan
    table = duel({"x": x, "y": y}, np.where(np.isnan(x), y > 0.7, x > 0.4))
    rules, evidence = fitted(table, 0).rules, gather(table, "a", "b")
    assert (np.sum([rule.covers(evidence, 900) for rule in rules], axis=0) == 1).all()
    assert np.bincount(matching(rules, evidence, 900)).tolist() == [rule.count for rule in rules]
    assert sum(rule.wins for rule in rules) > 880


def test_a_chain_is_undecided_and_a_witness_clears_the_hidden_cause_mark():
    rng = np.random.default_rng(0)
    u, v = rng.random((2, 3000)) < 0.5
    x = coin(rng, 2.5 * u + 2.5 * v - 2.5)
    with_witness = fitted(duel({"u": u, "v": v, "x": x}, coin(rng, 4.0 * x - 2))).network
    assert Edge("x", "dominance", True, 1.0, False) in with_witness.edges
    chain = fitted(duel({"u": u, "x": x}, coin(rng, 4.0 * x - 2))).network
    assert set(chain.edges) == {Edge("u", "x", False, 1.0, True), Edge("x", "dominance", True, 1.0, True)}


def network_of(edges, rng):
    variables = (
        *(Variable(name, "instance", (0.5,)) for name in "wxyz"),
        Variable("dominance", "outcome", states=("a", "b")),
    )
    patterns = np.array(list(product((0, 1), repeat=5)), np.uint8)
    weights = rng.integers(1, 30, 32) ** 2
    return Network(variables, tuple(Edge(*edge, 1.0, False) for edge in edges), patterns, weights)


@pytest.mark.parametrize("seed", range(8))
def test_do_queries_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    names = [*"wxyz", "dominance"]
    network = network_of([(a, b, True) for k, a in enumerate(names) for b in names[k + 1 :] if rng.random() < 0.7], rng)
    first, second, seen = rng.permutation(names[:4])[:3].tolist()
    do, given, total = {first: 1, second: 0}, {seen: 1}, np.zeros(2)
    for row in (dict(zip(names, levels, strict=True)) for levels in product((0, 1), repeat=5)):
        if all(row[name] == level for name, level in (do | given).items()):
            free = ((name, own) for name, own in network.parents.items() if name not in do)
            total[row["dominance"]] += np.prod(
                [network.chances(n, own)[tuple(row[m] for m in (*own, n))] for n, own in free]
            )
    assert intervene(network, do, given).probabilities["a"] == pytest.approx(total[0] / total.sum())


def test_an_undecided_edge_gives_a_range_and_an_impossible_extension_says_so():
    rng = np.random.default_rng(0)
    low, high = intervene(network_of([("w", "x", False), ("x", "dominance", True)], rng), {"w": 1}, {}).ranges["a"]
    assert low < high
    square = network_of([("w", "x", False), ("x", "y", False), ("y", "z", False), ("z", "w", False)], rng)
    assert square.extension()[1] is False


def test_a_query_says_when_it_rests_on_no_experience():
    network = network_of([("w", "dominance", True), ("x", "dominance", True)], np.random.default_rng(0))
    network.weights[(network.patterns[:, :2] == 1).all(axis=1)] = 0
    assert [intervene(network, {"w": 1, "x": x}, {}).unsupported for x in (0, 1)] == pytest.approx([0, 1])


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net"])
def test_exports_read_back_in_pyagrum_whatever_the_names(suffix):
    import pyagrum

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 400))
    network = fitted(duel({"size (n), <log>": x, "2 table variable": y}, coin(rng, 3 * x + 3 * y)), 0).network
    whywins.causal.export.export_network(network, f"net.{suffix}")
    legend = json.loads(Path(f"net.{suffix}.levels.json").read_text())
    read = pyagrum.loadBN(str(Path(f"net.{suffix}").rename("net.bifxml") if suffix == "xmlbif" else f"net.{suffix}"))
    plain = {entry["name"]: name for name, entry in legend.items()}
    parents = network.parents["dominance"]
    assert len(parents) == 2
    for cell in np.ndindex(network.counts("dominance", parents).shape[:-1]):
        theirs = read.cpt("dominance")[{plain[parent]: level for parent, level in zip(parents, cell, strict=True)}]
        assert theirs == pytest.approx(network.chances("dominance", parents)[cell], abs=1e-3)


def test_text_exports(pair_model):
    cause = pair_model.causes[0]
    assert f'"{cause}" -> "dominance"' in pair_model.export("graph.dot").read_text()
    assert "--> dominance" in pair_model.export("graph.txt").read_text()
    assert pair_model.to_pgmpy().check_model()


def test_a_saved_model_is_whole_and_bad_files_are_refused(pair_model):
    saved = json.loads(pair_model.save("model.json").read_text())
    assert whywins.load_model("model.json").to_dict() == pair_model.to_dict()
    for content, message in (
        (saved | {"format_version": 99}, "newer"),
        (saved | {"rules": 3}, "damaged"),
        ([], "not a whywins"),
    ):
        Path("bad.json").write_text(json.dumps(content))
        with pytest.raises(InputError, match=message):
            whywins.load_model("bad.json")


def test_prediction_on_files_probes_and_strangers(pair_model, pair_store, command):
    pair_model.save("model.json")
    predicted = command("predict", "model.json", "--on", "small", "--store", pair_store)
    assert all(f"{row['winner']} wins" in row["rule"] or "two tie" in row["rule"] for row in predicted)
    assert all(0 < row["probability"] < 1 and not row["outside_range"] for row in predicted)
    Path("large").write_text("\n".join(["3000", "1000", *map(str, np.random.default_rng(0).integers(200, 500, 3000))]))
    (row,) = command("predict", "model.json", "large", "--probe")
    assert "items" in row["outside_range"]
    assert 0 < row["probe_evaluations"] <= 40_000


def test_prediction_on_a_table_of_features(command):
    x = np.linspace(0, 1, 100)
    whywins.explain(on=duel({"Size": x}, x > 0.5), subsamples=1).save("model.json")
    Path("new.csv").write_text("id;other;SIZE\n007;1;0,9\nNA;2;0,1\nfar;3;7\n")
    rows = command("predict", "model.json", "new.csv")
    assert [(r["name"], r["winner"], r["outside_range"]) for r in rows] == [
        ("007", "a", []),
        ("NA", "b", []),
        ("far", "a", ["Size"]),
    ]
    Path("wrong.csv").write_text("id,other\nx,1\n")
    assert "needs Size" in command("predict", "model.json", "wrong.csv", fails=True)


def test_the_papers_method_has_both_models(pair_store, command):
    found = command(
        "explain",
        "ts-multi",
        "ts-single",
        "--on",
        "small",
        "--runs",
        3,
        "--method",
        "paper",
        "--subsamples",
        3,
        "--store",
        pair_store,
        "--report",
        "paper.html",
    )
    for graph, own in ((found, ("pn", "vs")), (found["other_models"]["ac, al"], ("ac", "al"))):
        names = {variable["name"].removesuffix("[ts-multi]") for variable in graph["variables"]}
        assert names == {"oac", "psv", "asn", "gtn", *own, "dominance"}
    assert all(edge["directed"] for edge in found["edges"])
    assert found["accuracy"]["post_run"] == found["accuracy"]["network"] > found["accuracy"]["majority"]


def test_many_algorithms_are_covered_by_the_pairs_that_matter():
    x = np.linspace(0, 1, 120)
    costs = pd.DataFrame({"good": 1 + 0 * x, "second": 1.1 + 0 * x, "niche": 9.0 * (x < 0.8), "poor": 5 + x}).rename(
        index=str
    )
    survey = whywins.explain(
        on=whywins.read_results(costs, costs[["poor"]].rename(columns={"poor": "x"})), subsamples=1
    )
    assert [(model.a, model.b, model.causes) for model in survey.models] == [
        ("good", "second", []),
        ("good", "niche", ["x"]),
    ]
    assert "good against niche" in whywins.write_report(survey, "survey.html").read_text()
