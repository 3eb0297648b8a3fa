import os
import subprocess
import sys

import numpy as np
import pytest

from memories.llm import builtin
from memoryhub.runtime.models.encoder import Encoder
from tests import real_models

pytestmark = pytest.mark.slow


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    encoder = Encoder(real_models.obtain(builtin.EMBEDDER))
    together = encoder.embed(["I keep bees", "A far longer text about other things. " * 9])
    assert np.array_equal(together[0], encoder.embed(["I keep bees"])[0])


def test_onnx_runtime_keeps_no_device_id_and_no_reports(tmp_path):
    folder = real_models.obtain(builtin.EMBEDDER)
    program = (
        "import pathlib, sys; from memoryhub.runtime.models.encoder import Encoder; "
        "Encoder(pathlib.Path(sys.argv[1])).embed(['a'])"
    )
    # It is also quiet where it sees that it runs in CI, so it is given no other variable.
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", program, folder], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
