"""The alert rules under promtool, and the dashboard's queries on a real Prometheus that
scrapes a real server.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
import yaml

from tests.support import SHOP
from tests.system.installation import read_csv, wait_for, write_csv
from tests.twinsift.operations.support import (
    METRICS_TOKEN,
    closed_port,
    program,
    running,
)

pytestmark = pytest.mark.slow
DEPLOY = Path(__file__).parents[2] / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0][
    "rules"
]
DASHBOARD = json.loads((DEPLOY / "grafana/twinsift.json").read_text())
# For each alert, its series: the values of each minute when all is well, and when it is
# not.
STORIES = {
    "Down": {'up{job="twinsift"}': ("1x238 0 0", "0x240")},
    "ProcessMissing": {
        'twinsift_processes{role="scheduler"}': ("1x240", "0x240"),
        'twinsift_processes{role="stream"}': ("0x240", "0x240"),
    },
    "DiskNearlyFull": {
        "twinsift_disk_free_bytes": ("20x240", "5x240"),
        "twinsift_disk_size_bytes": ("100x240",) * 2,
    },
    "JobsWaiting": {
        'twinsift_queue_wait_seconds{queue="short"}': ("5x240", "700x240"),
        'twinsift_queue_wait_seconds{queue="long"}': ("700x240", "700x240"),
    },
    "JobFailed": {'twinsift_last_job_failed{kind="run"}': ("1x200 0x40", "1x240")},
    "DailyPipelineLate": {
        "twinsift_last_report_timestamp_seconds": ("-72000x240", "-100000x240")
    },
    "QualityBelowTarget": {
        'twinsift_quality{figure="precision", bound="estimate"}': (
            "0.9x240",
            "0.9x240",
        ),
        'twinsift_quality{figure="precision", bound="high"}': ("0.96x240", "0.94x240"),
        'twinsift_quality_target{figure="precision"}': ("0.95x240", "0.95x240"),
    },
    "IncidentOpen": {'twinsift_open_alerts{kind="inbox"}': ("0x240", "1x240")},
    "StreamSilent": {"twinsift_stream_lag_age_seconds": ("8x240", "0+60x240")},
    "StreamLagging": {"twinsift_stream_lag_messages": ("0x235 50000x5", "0+100x240")},
    "MatchingStalled": {
        'twinsift_unmatched_changes{dataset="shop"}': ("3x240", "3x240"),
        'twinsift_last_run_timestamp_seconds{dataset="shop"}': ("0+60x240", "0x240"),
    },
    "OutboxStuck": {"twinsift_outbox_wait_seconds": ("1x240", "0+60x240")},
    "DeadLetters": {
        'twinsift_stream_messages_total{outcome="rejected"}': ("4x240", "4x230 5x10")
    },
}


def promtool(*words):
    done = subprocess.run([program("promtool"), *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_alert_fires_in_its_trouble_and_only_then(tmp_path):
    assert [f"Twinsift{name}" for name in STORIES] == [rule["alert"] for rule in RULES]
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    tests = [
        {
            "interval": "1m",
            "input_series": [
                {"series": series, "values": values[is_bad]}
                for series, values in story.items()
            ],
            "promql_expr_test": [
                {
                    "expr": firing,
                    "eval_time": "4h",
                    "exp_samples": [
                        {"labels": f'{{alertname="Twinsift{name}"}}', "value": 1}
                    ]
                    if is_bad
                    else [],
                }
            ],
        }
        for name, story in STORIES.items()
        for is_bad in (False, True)
    ]
    suite = tmp_path / "suite.yml"
    suite.write_text(
        yaml.safe_dump(
            {"rule_files": [str(DEPLOY / "prometheus/alerts.yml")], "tests": tests}
        )
    )
    assert "SUCCESS" in promtool("test", "rules", suite)


def configured(folder, server):
    """The shipped file, for this server and token, and scraping often."""
    shutil.copytree(DEPLOY / "prometheus", folder)
    (folder / "token").write_text(METRICS_TOKEN)
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["global"] = dict.fromkeys(config["global"], "2s")
    [job] = config["scrape_configs"]
    job["authorization"]["credentials_file"] = str(folder / "token")
    job["static_configs"][0]["targets"] = [server.url.removeprefix("http://")]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    return folder / "prometheus.yml"


def put_to_work(twinsift, folder):
    twinsift.call("import", "shop", write_csv(folder / "in.csv", SHOP))
    twinsift.call("run", "shop")
    twinsift.call("sample", "shop", "--purpose", "audit", "-n", 30)
    twinsift.call("tasks", "shop", "--out", folder / "tasks.csv")
    tasks = read_csv(folder / "tasks.csv")
    for task in tasks:
        task["label"] = (
            "same" if task["left_id"][0] == task["right_id"][0] else "different"
        )
    twinsift.call("labels", "import", "shop", write_csv(folder / "tasks.csv", tasks))
    twinsift.call("watch", "shop", "--precision-target", 90)
    (twinsift.home / "inbox/shop").mkdir(parents=True)
    (twinsift.home / "inbox/shop/bad.csv").write_text("id,title\n")
    twinsift.call("daily", "shop")


def test_every_query_of_the_dashboard_and_every_metric_of_the_rules_has_data(
    twinsift, kafka, tmp_path
):
    def ask(path, **query):
        with urlopen(f"http://{address}/api/v1/{path}?{urlencode(query)}") as reply:
            return json.load(reply)["data"]

    def found(expression):
        return ask(
            "query",
            query=expression.replace("$dataset", ".+").replace(
                "$__rate_interval", "2m"
            ),
        )["result"]

    def has_scraped():
        assert prometheus.poll() is None
        try:
            return found("count_over_time(twinsift_stream_lag_messages[5m]) > 2")
        except URLError:  # it is starting
            return False

    assert "SUCCESS" in promtool(
        "check", "config", "--syntax-only", DEPLOY / "prometheus/prometheus.yml"
    )
    put_to_work(twinsift, tmp_path)
    twinsift.environment["KAFKA_BROKERS"] = kafka.brokers
    with closed_port() as port:
        address = f"127.0.0.1:{port}"
    with twinsift.serving("serve") as server, running(twinsift.start("stream", "shop")):
        config = configured(tmp_path / "prometheus", server)
        assert f"{len(RULES)} rules found" in promtool("check", "config", config)
        options = [
            f"--config.file={config}",
            f"--web.listen-address={address}",
            f"--storage.tsdb.path={tmp_path}/db",
        ]
        with running(subprocess.Popen([program("prometheus"), *options])) as prometheus:
            wait_for(has_scraped)
            queries = [
                target["expr"]
                for panel in DASHBOARD["panels"]
                for target in panel["targets"]
            ]
            selectors = [
                one
                for rule in RULES
                for one in re.findall(r"twinsift_\w+(?:\{.*?\})?", rule["expr"])
            ]
            assert [query for query in queries + selectors if not found(query)] == []

            metric, label = re.fullmatch(
                r"label_values\((\w+), (\w+)\)",
                DASHBOARD["templating"]["list"][1]["query"],
            ).groups()
            assert ask(f"label/{label}/values", **{"match[]": metric}) == ["shop"]
            wait_for(
                lambda: found(
                    'ALERTS{alertname="TwinsiftIncidentOpen", dataset="shop", '
                    'kind="inbox"}'
                )
            )
            assert {rule["health"] for rule in ask("rules")["groups"][0]["rules"]} == {
                "ok"
            }
            with urlopen(
                Request(
                    f"{server.url}/metrics/",
                    headers={"Authorization": f"Bearer {METRICS_TOKEN}"},
                )
            ) as page:
                subprocess.run(
                    [program("promtool"), "check", "metrics"],
                    input=page.read(),
                    check=True,
                )
