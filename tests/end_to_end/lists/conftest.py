import pytest

from harness.generated_city import serve_city


@pytest.fixture(scope="module")
def city(install_for_module):
    """The generated city's service. A test that writes uses ids of its own."""
    return serve_city(install_for_module())
