"""Storage behaves alike on a path, a file URI and S3."""

import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawlrank.errors import Failure
from crawlrank.files import storage
from tests.running import complaint_of, dataset, output_of


@pytest.fixture(params=["path", "file", "s3"])
def top(request, tmp_path):
    if request.param == "s3":
        return request.getfixturevalue("s3")
    (folder := tmp_path / "a b é").mkdir()
    return folder.as_uri() if request.param == "file" else str(folder)


def fill(folder, contents):
    for name, content in contents.items():
        storage.make_folder(storage.join(folder, name).rpartition("/")[0])
        storage.write(storage.join(folder, name), content)


def contents(folder):
    prefix = storage.absolute(folder) + "/"
    return {
        f.location.removeprefix(prefix): storage.read(f.location) for f in storage.files(folder)
    }


def test_listing(top):
    fill(top, {"b.gz": b"12", "a/c é+": b"1", ".hidden": b"", "a/.draft/d": b""})
    assert list(contents(top + "/").items()) == [("a/c é+", b"1"), ("b.gz", b"12")]
    assert storage.names(top) == [".hidden", "a", "b.gz"]
    assert [file.size for file in storage.files(f"{top}/b.gz")] == [2]
    assert (storage.is_folder(f"{top}/a"), storage.is_folder(f"{top}/b.gz")) == (True, False)


@pytest.mark.parametrize("action", [storage.read, storage.files])
def test_a_missing_file_is_named(top, action):
    with pytest.raises(FileNotFoundError) as missing:
        action(f"{top}/absent")
    assert missing.value.filename.endswith("/absent")


def test_an_interrupted_write_changes_nothing(top):
    fill(top, {"file": b"old"})
    with pytest.raises(KeyboardInterrupt), storage.writing(f"{top}/file") as file:
        file.write(b"new")
        file.flush()
        assert contents(top) == {"file": b"old"}
        raise KeyboardInterrupt
    assert (storage.names(top), contents(top)) == (["file"], {"file": b"old"})


def test_a_file_is_written_over_a_file_but_never_over_a_folder(top):
    fill(top, {"file": b"old", "folder/kept": b"kept"})
    storage.write(f"{top}/file", b"")
    if not top.startswith("s3:"):  # where a file and a folder may share a name
        with pytest.raises(IsADirectoryError):
            storage.write(f"{top}/folder", b"new")
    assert contents(top) == {"file": b"", "folder/kept": b"kept"}


def test_removing(top):
    fill(top, {"a/b/c": b"", "d": b"", "ab": b"kept"})
    for name in ("a", "d", "absent"):
        storage.remove(f"{top}/{name}")
    assert storage.names(top) == ["ab"]


def test_publishing_replaces_a_whole_folder(top):
    for version in (
        {"marker": b"1", "a/old": b"1", "a/both": b"1"},
        {"marker": b"2", "a/both": b"2"},
    ):
        fill(f"{top}/draft", version)
        storage.publish(f"{top}/draft", f"{top}/folder", "marker")
        assert contents(top) == {f"folder/{name}": content for name, content in version.items()}


def test_what_killed_tasks_left_is_not_published(top):
    fill(f"{top}/draft", {"marker": b"", "a/b": b"", f"a/{storage.draft_name()}": b"half"})
    storage.publish(f"{top}/draft", f"{top}/folder", "marker")
    assert storage.names(f"{top}/folder/a") == ["b"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_published_folder_is_never_absent_and_keeps_its_link_and_permissions(tmp_path):
    folder, link = tmp_path / "folder", tmp_path / "link"
    folder.mkdir(0o700)
    link.symlink_to(folder)

    def publish_often():
        for version in range(300):
            fill(f"{tmp_path}/draft", {"marker": b"%d" % version})
            storage.publish(f"{tmp_path}/draft", str(link), "marker")

    with ThreadPoolExecutor(1) as thread:
        publishing = thread.submit(publish_often)
        while not publishing.done():
            assert folder.is_dir()
    assert (folder / "marker").read_bytes() == b"299"
    assert (link.is_symlink(), stat.S_IMODE(folder.stat().st_mode)) == (True, 0o700)


def test_the_old_folder_stays_if_publishing_fails(tmp_path):
    fill(f"{tmp_path}/folder", {"marker": b"old"})
    with pytest.raises(FileNotFoundError):
        storage.publish(f"{tmp_path}/absent", f"{tmp_path}/folder", "marker")
    assert contents(str(tmp_path)) == {"folder/marker": b"old"}


def test_a_rewritten_file_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    storage.write(str(link), b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", 0o600)


def test_relative_paths_become_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert storage.absolute("a:b/") == str(tmp_path.resolve() / "a:b")


@pytest.mark.parametrize("root", ["hdfs://", "hdfs:///", "hdfs:////"])
def test_the_root_of_the_default_hdfs_stays_a_uri(root):
    assert storage.join(root, "a") == storage.join(storage.absolute(root), "a") == "hdfs:///a"


def test_an_unknown_scheme_is_refused():
    with pytest.raises(Failure, match="can't use ftp://"):
        storage.read("ftp://127.0.0.1/file")


def test_hdfs_without_hadoop_says_what_is_needed(tmp_path):
    nowhere = dict.fromkeys(["HADOOP_HOME", "ARROW_LIBHDFS_DIR"], str(tmp_path))
    assert "HADOOP_HOME" in complaint_of("rank", "hdfs://127.0.0.1:1/data", env=nowhere)


@pytest.mark.parametrize("host", ["127.0.0.1:1", "", "127.0.0.1:port"])
def test_a_wrong_webhdfs_address_is_not_taken_for_a_missing_file(host):
    assert "NameNode" in complaint_of("search", f"webhdfs://{host}/corpus", "word")


def test_rank_reads_and_writes_s3(s3, tmp_path):
    parts = {"transition/part-0": "0\t1,2\n", "transition/part-1": "1\t2\n"}
    fill(f"{s3}/in", contents(str(dataset(tmp_path, transition=None, **parts))))
    output_of("rank", f"{s3}/in", "-o", f"{s3}/ranks")
    assert storage.read(f"{s3}/ranks").decode() == output_of("rank", tmp_path)


def test_a_refused_s3_key_is_one_line(s3):
    complaint = complaint_of("rank", s3, env={"AWS_SECRET_ACCESS_KEY": "wrong"})
    assert "ACCESS_DENIED" in complaint
