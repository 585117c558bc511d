import pytest

from harness.planted import town_model


@pytest.fixture(scope="session")
def model():
    """The planted town's."""
    return town_model()
