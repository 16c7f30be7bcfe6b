"""axe-core's verdict on a page."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    """Fails on a serious or critical fault of the page as it stands, in the light or
    the dark theme.
    """
    faults = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        faults += [
            f"{scheme}, {fault['id']}: {node['html'][:200]} {node['failureSummary']}"
            for fault in Axe().run(page).response["violations"]
            if fault["impact"] in ("serious", "critical")
            for node in fault["nodes"]
        ]
    assert not faults, "\n".join([page.url, *faults])
