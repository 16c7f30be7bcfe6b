import re

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from catalog.display.comparison import original_of

register = template.Library()
register.simple_tag(original_of)


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    if share is None:
        return "–"
    text = f"{share:.{digits}%}"
    # Rounding must not turn "nearly all" into "all".
    return (
        f"{1 - 10 ** -(digits + 2):.{digits}%}"
        if share < 1 and text.startswith("100")
        else text
    )


@register.filter
def signed(number: int) -> str:
    return f"{number:+,}".replace("-", "−") if number else "±0"


@register.filter
def points(share: float) -> str:
    """A difference between two shares, in percentage points."""
    return f"{100 * share:+.1f}".replace("-", "−")


@register.filter
def column(name: str) -> str:
    """A name that wraps between its words however they are joined, and never in one."""
    words = re.split(r"(?<=[_./])(?=[^\W_])|(?<=[a-z])(?=[A-Z][a-z])", name)
    joined = format_html_join(mark_safe("<wbr>"), "{}", zip(words))
    return format_html('<span class="column" title="{}">{}</span>', name, joined)
