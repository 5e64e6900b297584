"""Folders in TMPDIR don't outlast the run after theirs."""

from pathlib import Path

from tests.running import finish, start

PROGRAM = """if True:
    import sys
    from crawlrank.files.scratch import scratch_folder
    with scratch_folder() as folder:
        print(folder, flush=True)
        sys.stdin.read()
"""


def test_only_the_folder_of_a_killed_run_is_cleared(tmp_path):
    def run():
        process = start("-c", PROGRAM, env={"TMPDIR": str(tmp_path)}, stdin=-1)
        return process, Path(process.stdout.readline().strip())

    (users := tmp_path / "crawlrank-checkout").mkdir()
    (killed, abandoned), (living, held) = run(), run()
    killed.kill()
    finish(killed)
    assert abandoned.exists()
    assert finish(run()[0]).returncode == 0
    assert set(tmp_path.iterdir()) == {users, held}
    assert finish(living).returncode == 0
    assert list(tmp_path.iterdir()) == [users]
