import pytest

from tests.editors.users import new_user_environment


@pytest.fixture
def environment(tmp_path):
    return new_user_environment(tmp_path)
