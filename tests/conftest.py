import os

import pytest

_MODEL_VARIABLES = ("ANTHROPIC_", "AWS_", "CLOUD_ML_", "CLOUDSDK_", "GOOGLE_", "GCLOUD_")


@pytest.fixture(scope="session", autouse=True)
def no_real_model(tmp_path_factory):
    """No test, and no process that one starts, can find a key or a profile of whoever runs the suite."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_MODEL_VARIABLES):
                patch.delenv(name)
        patch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path_factory.mktemp("no-profiles")))
        yield


@pytest.fixture
def model_service():
    """A stand-in for the Messages API that plays a good model, with the environment pointing at it."""
    from support.anthropic_api import serving
    from support.anthropic_models import good

    with serving(good) as server:
        yield server
