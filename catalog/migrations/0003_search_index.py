"""The indexes that catalog.search reads.

On SQLite, a later migration that alters RecordVersion remakes its table, and must make the triggers again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

ADD = (
    "INSERT INTO catalog_search (rowid, search_text) VALUES (new.id, new.search_text);"
)
REMOVE = "INSERT INTO catalog_search (catalog_search, rowid, search_text) VALUES ('delete', old.id, old.search_text);"
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE catalog_search USING fts5(search_text, content=catalog_recordversion, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "INSERT INTO catalog_search (catalog_search) VALUES ('rebuild')",
        f"CREATE TRIGGER catalog_search_add AFTER INSERT ON catalog_recordversion BEGIN {ADD} END",
        f"CREATE TRIGGER catalog_search_remove AFTER DELETE ON catalog_recordversion BEGIN {REMOVE} END",
        f"CREATE TRIGGER catalog_search_change AFTER UPDATE ON catalog_recordversion BEGIN {REMOVE} {ADD} END",
    ],
    "postgresql": [
        "CREATE INDEX catalog_search ON catalog_recordversion USING gin (array_to_tsvector(string_to_array(search_text, ' ')))",
    ],
}


def make_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_decision_parts")]
    operations = [migrations.RunPython(make_index)]
