from tests.promises import surface


def test_nothing_that_was_released_has_gone():
    assert sorted(surface.promised() - surface.present()) == []


def test_what_is_new_is_in_the_snapshot():
    assert sorted(surface.present() - surface.promised()) == [], "Run: uv run python -m tests.promises.surface"


def test_the_manual_names_every_command_and_variable():
    manual = (surface.ROOT / "docs/commands.md").read_text()
    names = {line.split()[2] for line in surface.commands() if line.count(" ") > 1 and "twinsift -" not in line}
    names |= {line.split()[1] for line in surface.variables()}
    assert [name for name in sorted(names) if f"`{name}" not in manual] == []
