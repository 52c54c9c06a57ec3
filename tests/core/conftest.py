import pytest

from pacmim._base.workers import one_blas_thread


@pytest.fixture(autouse=True, scope="package")
def _as_in_a_fit():
    with one_blas_thread():
        yield
