import pytest

from tests.support.encoders import tiny_encoders


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    images, sentences = tiny_encoders(tmp_path_factory.mktemp("encoders"))
    return {"image_model": images, "text_model": sentences}
