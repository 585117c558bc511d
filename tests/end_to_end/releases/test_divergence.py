"""A training that diverges publishes nothing."""

import pytest


@pytest.fixture
def photos(install):
    installation = install(with_town=True)
    return installation, installation.serve("photos")


@pytest.mark.parametrize("service", ["criteria", "photos"])
def test_a_diverged_model_is_not_published(install, service):
    installation = install(with_town=True)
    server = installation.serve(service)
    version = server.version()
    result = installation.run(
        service,
        "train",
        "--learning-rate",
        10,
        "--force",
        *["--epochs", 3] * (service == "photos"),
        fails=True,
    )
    assert "diverged" in result.stderr
    assert len(installation.run(service, "versions").stdout.splitlines()) == 2
    assert server.version() == version
