"""A dataset of a test's own on a shared server, with Vera and Tom as its moderators."""

from itertools import count

from playwright.sync_api import expect

from tests.system.installation import wait_for

NUMBERS = count()


class Site:
    def __init__(self, twinsift, server):
        self.twinsift, self.server = twinsift, server
        self.passwords = {"admin": server.printed("Password:")} | {
            name: twinsift.call("user", name).stdout.strip() for name in ("vera", "tom")
        }
        self.token = twinsift.call("token", "admin").stdout.strip()


class Desk:
    """A dataset: its API as the admin, and its pages."""

    def __init__(self, site, rows, **options):
        self.site, self.name = site, f"set{next(NUMBERS)}"
        self.url = f"{site.server.url}/datasets/{self.name}/"
        self.api = site.server.api(site.token, self.name)
        self.api("records/", {"records": rows, **options})
        self.job("runs/")
        for name in ("vera", "tom"):
            self.api(f"members/{name}/", {"role": "moderator"}, "PUT")

    def job(self, call, **body):
        job = self.api(call, body)
        wait_for(lambda: self.api(f"jobs/{job['id']}/")["finished_at"])
        assert self.api(f"jobs/{job['id']}/")["state"] == "done"

    def ask(self, count=6):
        """The first tasks, once some are queued."""
        self.job("samples/", purpose="audit", count=count)
        return [task["id"] for task in self.api("tasks/?purpose=audit")["results"]]

    def sign_in(self, page, name, path="label/"):
        page.goto(self.url + path)
        self.give_password(page, name)

    def give_password(self, page, name):
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(self.site.passwords[name])
        with page.expect_navigation():
            page.keyboard.press("Enter")

    def standing(self):
        return [
            (one["user"], one["task"], one["label"], one["comment"])
            for one in self.api("labels/")["results"]
            if not one["retracted_at"] and not one["superseded_by"]
        ]

    def expect_standing(self, *answers):
        wait_for(lambda: sorted(self.standing()) == sorted(answers), self.standing)

    def clusters(self):
        return {
            " ".join(sorted(one["id"] for one in found["records"]))
            for found in self.api("clusters/")["results"]
        }


def expect_task(page, task):
    expect(page.locator(".pair")).to_have_attribute("data-task", task)


def expect_saved(page):
    expect(page.locator("#save-state")).to_have_text("All saved")


def go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
