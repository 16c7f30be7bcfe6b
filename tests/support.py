"""Short ways to set a dataset up and to read its clusters."""

import csv
import io
from collections import defaultdict

from annotation import record_changes
from annotation.answers import judgements
from annotation.corrections import stamps
from annotation.models import Judgement
from catalog import jobs, records
from catalog.exporting import export_table
from catalog.files.objects import sheet_from_objects
from catalog.imports import importing
from catalog.models import Job


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


SHOP = rows("""\
id,source,title,price
a1,north,Vortex KX-2040 steel kettle,39.90
a2,south,Steel kettle Vortex KX-2040,39.90
a3,west,Vortex steel kettle KX-2040,39.90
b1,north,Halden RB-77 road bicycle,520
b2,south,Road bicycle Halden RB-77,520
c1,north,Oak dining table Marnix,310
d1,south,Wool blanket in plaid,45
e1,west,Cordless drill Brontek D18,88
""")


# Another shop's file, with headers of its own.
THEIRS = rows("""\
Nr,Cost,Product Title,Colour
1,39.50,Kettle Vortex KX-2040 steel,silver
2,305,Marnix oak dining table,brown
3,12,Garden hose Aqua 20 m,green
""")


def exported(dataset, **options):
    dataset.refresh_from_db()
    header, table = export_table(dataset, **options)
    return [dict(zip(header, row, strict=True)) for row in table]


def load(objects, name="shop", **options):
    return record_changes.import_sheet(
        name, sheet_from_objects(objects), "test.csv", importing.Options(**options)
    ).dataset


def run(dataset, watcher=None):
    return jobs.perform_here(dataset, Job.Kind.RUN, watcher)


def work():
    """Do the queued jobs, as a worker would."""
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        jobs.perform_queued(job.pk)


def cluster_ids(dataset):
    dataset.refresh_from_db()
    return dict(dataset.live_memberships.values_list("record__key", "cluster"))


def groups(dataset):
    """The clusters with duplicates, each as its ids joined by spaces."""
    members = defaultdict(list)
    for key, cluster in sorted(cluster_ids(dataset).items()):
        members[cluster].append(key)
    return {" ".join(keys) for keys in members.values() if len(keys) > 1}


def pks(dataset, keys):
    return [dataset.records.get(key=key).pk for key in keys.split()]


def stamp(dataset, keys):
    return stamps.stamp(records.current_versions(pks(dataset, keys)).values())


def author(user=None):
    return judgements.Author(user, Judgement.Channel.PAGE)


def say(dataset, keys, verdict, user=None):
    return answer(dataset, author(user), tuple(pks(dataset, keys)), verdict)[0]


def answer(dataset, by, *given, **details):
    return judgements.answer(dataset, by, judgements.Answer(*given, **details))


def turn(client, dataset, **sent):
    """What the labelling page sends; by default as whoever is signed in."""
    body = {"author": client.session["_auth_user_id"], "have": [], **sent}
    return client.post(f"/api/v1/turns/{dataset.uid}/", body, "application/json")
