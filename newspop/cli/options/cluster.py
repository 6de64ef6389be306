"""Options that say where Kafka is, and how to be let in."""

from functools import partial, wraps
from typing import Any

import click

from newspop.cli.options.building import Command, section, setting
from newspop.cli.options.values import existing_file
from newspop_stream.kafka.client.cluster import Cluster

_SECURITY = ("tls", "ca", "cert", "key", "sasl", "user", "password")
_FILE: dict[str, Any] = {"type": existing_file, "metavar": "FILE"}


def kafka(command: Command, default: str | None = "localhost:9092") -> Command:
    """Passed on as `kafka`: a `Cluster`, or None if there is no address."""

    @wraps(command)
    def with_cluster(kafka: str | None, **arguments: Any) -> Any:
        security = {name: arguments.pop(f"kafka_{name}") for name in _SECURITY}
        return command(kafka=Cluster(kafka, **security) if kafka else None, **arguments)

    mechanisms = click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], case_sensitive=False)
    return section(
        "Kafka",
        setting("--kafka", default=default, metavar="HOST:PORT", help="Brokers, separated by commas."),
        setting("--kafka-tls", is_flag=True, help="Use TLS. The next two imply it."),
        setting("--kafka-ca", help="Trust this authority, not the system's.", **_FILE),
        setting("--kafka-cert", help="Our certificate, for mutual TLS.", **_FILE),
        setting("--kafka-key", help="Its key, if that is in another file.", **_FILE),
        setting("--kafka-sasl", type=mechanisms, help="Log in by this mechanism."),
        setting("--kafka-user", metavar="NAME", help="The SASL user."),
        setting("--kafka-password", metavar="TEXT", show_default=False, help="Best given by the environment."),
    )(with_cluster)


optional_kafka = partial(kafka, default=None)
