"""Evidence gathered in chunks, or built on earlier evidence, against that of one run in memory."""

from dataclasses import replace

import numpy as np
import pytest

from dedup_engine.array_files import mapped, save_joined
from dedup_engine.census import Census
from dedup_engine.chunked.gathering import gather_in_chunks
from dedup_engine.chunked.scoring import score
from dedup_engine.chunked.stages import in_this_process
from dedup_engine.chunked.work import Sizes, Work
from dedup_engine.clustering import cluster
from dedup_engine.evidence import FROZEN, Evidence
from dedup_engine.frozen import Frozen
from dedup_engine.library import make_table
from dedup_engine.model import Model
from dedup_engine.pipeline import evidence_about
from dedup_engine.prepared import Prepared
from dedup_engine.progress import silent
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Preset, Settings
from dedup_engine.stock import lay_in
from dedup_engine.updating import Update
from tests.engine.samples import agreement, merged_pairs
from twinsift.demo.catalogue import generate_catalogue
from twinsift.demo.hotels import MASTER, generate_hotels
from twinsift.demo.listings import generate_listings

SMALL = Sizes(records=250, pairs=3000)
KINDS = {
    "auto": (generate_listings, {}),
    "listings": (generate_listings, {}),
    "places": (generate_hotels, {"reference": MASTER}),
    "products": (generate_catalogue, {}),
}


class Case:
    def __init__(self, preset, folder):
        generate, options = KINDS[preset]
        self.rows, self.folder = generate(600).rows, folder
        self.table, _ = make_table(self.rows)
        self.settings = Settings(infer_kinds(self.table.columns), Preset(preset), **options)
        self.prepared = Prepared(self.table, self.settings, Census.of(self.table.sources))
        self.evidence = evidence_about(self.prepared, folder)
        self.evidence.save(folder)
        lay_in(folder, self.table, self.settings, self.prepared)


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    return Case(request.param, tmp_path_factory.mktemp("evidence"))


def merged(evidence):
    options = evidence.cluster_options()
    return merged_pairs(cluster(evidence.count, evidence.left, evidence.right, Model().score(evidence), **options))


def test_unpacked_records_get_the_features_and_prior_of_the_run(case):
    evidence, frozen = case.evidence, Frozen(case.folder / FROZEN)
    left, right, cheap = (array[evidence.kept] for array in (evidence.left, evidence.right, evidence.cheap))
    for prepared in (frozen.unpack(mapped(case.folder, "places")["places"]), frozen.prepare(case.table)):
        judged = prepared.judge(left, right, cheap, evidence.surroundings, prepared.groups())
        assert judged.features == evidence.features
        own = [at for at, feature in enumerate(evidence.features) if feature.column]
        np.testing.assert_allclose(judged.values[:, own], evidence.values[:, own], atol=1e-4)
        assert np.mean((judged.prior > 0.5) == (evidence.prior > 0.5)) > 0.995
        assert np.array_equal(judged.rulings, evidence.rulings)


def test_chunks_count_as_the_whole_table_does_and_find_the_same_duplicates(case, tmp_path):
    work = Work.begin(tmp_path, case.table, case.settings, SMALL, {})
    evidence = Evidence.load(gather_in_chunks(work))
    for name, array in case.evidence.points.arrays().items():
        np.testing.assert_allclose(evidence.points.arrays()[name], array, atol=1e-5, err_msg=name)
    assert (evidence.flags, evidence.notes.get("keys")) == (case.evidence.flags, case.evidence.notes.get("keys"))
    assert agreement(merged(evidence), merged(case.evidence)) > 0.95
    scores = score(Model(), work.evidence, tmp_path / "scoring", in_this_process, silent)
    assert np.array_equal(scores, Model().score(evidence))


def test_an_update_agrees_with_a_whole_run_on_the_same_statistics(case, tmp_path):
    rng = np.random.default_rng(0)
    picked = iter(rng.permutation(len(case.rows)).tolist())
    rows = list(case.rows)
    rows += [rows[next(picked)] | {"id": f"new{number}"} for number in range(20)]
    for _ in range(20):
        at = next(picked)
        rows[at] = rows[next(picked)] | {"id": f"{rows[at]['id']}", "source": rows[at]["source"]}
    gone = {next(picked) for _ in range(20)}
    table, _ = make_table([row for at, row in enumerate(rows) if at not in gone])

    update = Update(case.folder, table)
    update.write(tmp_path, {})
    assert update.changed == 40
    updated, whole = Evidence.load(tmp_path), evidence_about(Frozen(case.folder / FROZEN).prepare(table), tmp_path)
    assert agreement(merged(updated), merged(whole)) > 0.95
    np.testing.assert_allclose(updated.points.text.weights, whole.points.text.weights, atol=1e-6)
    assert updated.flags == whole.flags
    assert Update(tmp_path, table).changed == 0


def test_work_that_was_cut_short_goes_on_at_the_unfinished_chunks(tmp_path):
    table, _ = make_table(generate_listings(300).rows)
    settings, sizes = Settings(infer_kinds(table.columns)), replace(SMALL, records=100, pairs=2000, sample_pairs=2000)
    work, stopped, made = Work.begin(tmp_path / "cut", table, settings, sizes, {}), set(), {}

    def stop_once_in_each_stage(folder, name, count, report):
        def stop(fraction):
            if fraction and name not in stopped:
                stopped.add(name)
                made[name] = (folder / name / "0.npz").stat().st_ino
                raise InterruptedError

        in_this_process(folder, name, count, stop)
        assert (folder / name / "0.npz").stat().st_ino == made[name]

    for _ in range(5):
        with pytest.raises(InterruptedError):
            gather_in_chunks(Work(work.folder), stop_once_in_each_stage)
    resumed = Evidence.load(gather_in_chunks(Work(work.folder), stop_once_in_each_stage))
    unbroken = Evidence.load(gather_in_chunks(Work.begin(tmp_path / "whole", table, settings, sizes, {})))
    assert np.array_equal(resumed.values, unbroken.values, equal_nan=True)


@pytest.mark.parametrize("titles", [["Apartment"] * 40, [""] * 5, ["alpha", "бета", "γάμμα"]])
def test_chunks_with_nothing_to_compare(titles, tmp_path):
    table, _ = make_table([{"id": str(number), "title": title} for number, title in enumerate(titles)])
    work = Work.begin(tmp_path, table, Settings(infer_kinds(table.columns)), Sizes(records=2), {})
    assert merged(Evidence.load(gather_in_chunks(work))) == set()


def test_joined_files_hold_every_part(tmp_path):
    parts = [np.arange(3 * rows, dtype=np.float32).reshape(rows, 3) for rows in (0, 9, 1200, 1)]
    save_joined(tmp_path, ({"wide": part, "empty": part[:, :0]} for part in parts))
    found = mapped(tmp_path, "wide", "empty")
    assert np.array_equal(found["wide"], np.concatenate(parts))
    assert found["empty"].shape == (1210, 0)
