"""A new database is made in one step, and must equal one that has been migrated."""

import json
import subprocess
import sys

import psycopg
import pytest

DESCRIBE = """
import json, django
django.setup()
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection
from twinsift.operations import upgrading

for step in (upgrading.migrate, lambda: call_command("migrate", verbosity=0)):
    step()
    look, tables = connection.introspection, {}
    with connection.cursor() as cursor:
        for table in look.table_names():
            own = look.get_table_description(cursor, table)
            rules = look.get_constraints(cursor, table).values()
            cursor.execute(f"SELECT count(*) FROM {table}")
            tables[table] = [
                cursor.fetchone(),
                sorted(f"{c.name} {c.type_code} {c.null_ok} {c.default}" for c in own),
                sorted(str(sorted(rule.items())) for rule in rules),
            ]
        if connection.vendor == "sqlite":
            cursor.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger'")
            tables["triggers"] = sorted(cursor.fetchall())
        else:
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    if connection.vendor == "sqlite":
        connection.close()
        connection.settings_dict["NAME"] = f"{connection.settings_dict['NAME']}2"
    ContentType.objects.clear_cache()
    print(json.dumps(tables))
"""


@pytest.mark.parametrize(
    "installation",
    ["twinsift", pytest.param("on_services", marks=pytest.mark.services)],
)
def test_it_has_the_same_tables_columns_indexes_and_rows(installation, request):
    environment = request.getfixturevalue(installation).environment
    printed = subprocess.check_output(
        [sys.executable, "-c", DESCRIBE],
        env=environment | {"DJANGO_SETTINGS_MODULE": "twinsift.settings"},
    )
    made, migrated = map(json.loads, printed.splitlines())
    # Django's migrations give this unused table a wider id than its model does.
    del made["auth_group_permissions"], migrated["auth_group_permissions"]
    assert "catalog_record" in made and made == migrated


@pytest.mark.services
def test_another_programs_table_outlasts_a_first_start_and_a_restore(
    on_services, tmp_path
):
    with psycopg.connect(
        on_services.environment["DATABASE_URL"], autocommit=True
    ) as database:
        database.execute("CREATE TABLE catalog_products AS SELECT 7 AS id")
        on_services.call("user", "ann")
        on_services.call("backup", tmp_path / "backup.zip")
        on_services.call("restore", tmp_path / "backup.zip", "--replace")
        assert database.execute("SELECT id FROM catalog_products").fetchall() == [(7,)]
