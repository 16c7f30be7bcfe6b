import random
import shutil

import pytest

from tests.system.kills.scenes import COMMANDS, stored
from tests.twinsift.operations.support import small_disk

WRITING = "first start, upgrade, dedupe, import, run, train, erase, delete, restore"


@pytest.mark.slow
@pytest.mark.parametrize("command", WRITING.split(", "))
def test_with_too_little_room_a_command_says_so_and_loses_nothing(
    scenes, tmp_path, command
):
    words, whole = (
        COMMANDS[command].split(),
        scenes.installation(command, tmp_path / "0"),
    )
    whole.call(*words)
    (disk := tmp_path / "disk").mkdir()
    with small_disk(disk, 40):
        twinsift = scenes.installation(command, tmp_path / "1", disk / "home")
        shutil.rmtree(twinsift.home / "backups", True)  # or an erasure would make room
        before = stored(scenes.installation(command, tmp_path / "before"))
        chance, room, refusals = random.Random(command), 0, 0
        # More each time, until it is enough.
        while True:
            (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
            done = twinsift.attempt(*words)
            (disk / "ballast").unlink()
            if done.returncode == 0:
                break
            assert "Traceback" not in done.stderr, done.stderr
            assert "disk is full" in done.stderr or "No space left" in done.stderr
            refusals, room = refusals + 1, 3 * room + chance.randrange(40_000, 120_000)
            if command in ("erase", "delete", "restore") and stored(twinsift) != before:
                break  # the next command has finished it
        assert refusals
        assert stored(twinsift) == stored(whole)
        if command != "delete":
            twinsift.call("run", "shop")
