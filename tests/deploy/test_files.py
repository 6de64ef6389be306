"""The files in deploy/ and the monitoring page agree with the program."""

import re

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from newspop.cli import cli, config
from newspop.monitoring.metrics import exposition
from tests.servers import ROOT
from tests.statuses import busy_status

DEPLOY = ROOT / "deploy"
PAGE = ROOT / "docs/monitoring.md"


def load(name):
    return next(yaml.safe_load_all((DEPLOY / name).read_text()))


def served():
    """The label names of each metric."""
    families = text_string_to_metric_families(exposition(busy_status()).decode())
    return {sample.name: set(sample.labels) for family in families for sample in family.samples}


@pytest.mark.parametrize("name", ["prometheus/alerts.yaml", "prometheus/alerts-test.yaml", "grafana/dashboard.json"])
def test_every_metric_and_label_that_is_asked_for_is_served(name):
    metrics, asked = served(), re.findall(r"(newspop_\w+)(\{.*?\})?", (DEPLOY / name).read_text())
    assert asked
    for metric, selector in asked:
        assert set(re.findall(r"(\w+)=", selector)) - {"job"} <= metrics[metric], metric


def test_the_page_has_every_metric_and_every_alert():
    [group] = load("prometheus/alerts.yaml")["groups"]
    assert set(re.findall(r"`(newspop_\w+)", PAGE.read_text())) == served().keys()
    assert set(re.findall(r"`(Newspop\w+)`", PAGE.read_text())) == {rule["alert"] for rule in group["rules"]}


@pytest.mark.parametrize("name", ["worker", "serve"])
def test_the_containers_commands_parse(name):
    [container] = load(f"kubernetes/{name}.yaml")["spec"]["template"]["spec"]["containers"]
    for command, *arguments in (load("compose.yaml")["services"][name]["command"], container["args"]):
        cli.commands[command].make_context(command, arguments)
    assert container["args"][-1] == f"0.0.0.0:{container['ports'][0]['containerPort']}"


def test_every_setting_is_one_that_we_read():
    known = {option.envvar for command in (cli, *cli.commands.values()) for option in command.params}
    named = {name for path in DEPLOY.rglob("*.yaml") for name in re.findall(r"NEWSPOP_\w+", path.read_text())}
    assert {"NEWSPOP_REDIS"} <= named <= known
    for name in ("newspop.toml", "kubernetes/newspop.toml"):
        assert config.read_defaults(DEPLOY / name, cli)["worker"]


def test_compose_publishes_on_loopback_only():
    ports = [port for service in load("compose.yaml")["services"].values() for port in service.get("ports", ())]
    assert {port.rsplit(":", 2)[0] for port in ports} == {"127.0.0.1"}
