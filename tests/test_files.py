import pytest

import lexjax as lx
from lexjax.files import check_writable, replacing


def test_a_failed_write_leaves_the_old_file_and_no_litter(write):
    path = write("out/file", "old")

    def fail_midway():
        with replacing(path) as partial:
            partial.write_text("ne")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        fail_midway()
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_path_under_a_file_is_refused(write):
    with pytest.raises(lx.InputError, match="not a writable folder"):
        check_writable(write("file", "") / "inside" / "vectors")
