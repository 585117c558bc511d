"""Starting, stopping and reading experiments. A service runs one at a time."""

import re
import secrets
import time
from dataclasses import asdict

from sqlalchemy import Connection, insert, select, update

from palate.database.connection import Database, Service
from palate.database.tables import experiments
from palate.errors import BadInput
from palate.experiments.assignment import Experiment


def read_experiments(connection: Connection) -> dict[str, Experiment]:
    rows = connection.execute(select(experiments).order_by(experiments.c.started_at))
    return {row.name: Experiment(**row._asdict()) for row in rows}


def experiment_named(connection: Connection, name: str) -> Experiment:
    known = read_experiments(connection)
    if name not in known:
        raise BadInput(f"there is no experiment {name!r}; `palate experiments list` shows them")
    return known[name]


def start_experiment(database: Database, name: str, service: Service, methods: list[str]) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise BadInput("an experiment's name has up to 64 letters, digits, dots and dashes")
    if len(methods) != 2 or methods[0] == methods[1]:
        raise BadInput("--methods takes two different methods, such as blend,most-liked")
    with database.write("experiments") as write:
        if name.casefold() in map(str.casefold, read_experiments(write.connection)):
            raise BadInput(f"there has already been an experiment {name!r}; choose another name")
        if running := running_experiment(write.connection, service):
            raise BadInput(f"{running.name!r} is running on the {service} service; stop it first")
        experiment = Experiment(name, service, methods, secrets.token_hex(32), time.time(), None)
        write.connection.execute(insert(experiments).values(asdict(experiment)))


def stop_experiment(database: Database, name: str) -> None:
    with database.write("experiments") as write:
        if experiment_named(write.connection, name).stopped_at is None:
            statement = update(experiments).where(experiments.c.name == name)
            write.connection.execute(statement.values(stopped_at=time.time()))


def running_experiment(connection: Connection, service: Service) -> Experiment | None:
    own = (known for known in read_experiments(connection).values() if known.service == service)
    return next((known for known in own if known.stopped_at is None), None)
