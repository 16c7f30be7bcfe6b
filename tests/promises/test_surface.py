from tests.promises import surface


def test_nothing_that_a_manual_has_shown_has_gone():
    promised = surface.promised()
    names = [subject for subject in promised if subject.startswith("name ")]
    library = {one: surface.members(one.removeprefix("name ")) for one in names}
    assert surface.missing(promised, surface.present() | library) == []


def test_what_the_manual_shows_is_promised():
    new = surface.missing(surface.shown(surface.manual()), surface.promised())
    assert new == [], "Run: uv run python -m tests.promises.surface"


def test_the_manual_names_every_command_and_variable():
    page, present = (surface.ROOT / "docs/commands.md").read_text(), surface.present()
    names = {one.split()[2] for one in present if one.startswith("command twinsift ")}
    assert [one for one in names | present["variables"] if f"`{one}" not in page] == []
