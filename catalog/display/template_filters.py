from django import template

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
