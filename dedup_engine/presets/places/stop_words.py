"""Words that say what kind of place it is, or nothing at all, rather than which place."""

# Words that tell sister hotels apart ("annex", "suites", "apartments", "beach") are left out on purpose.
DEFAULT_STOP_WORDS = (
    *("hotel", "hotels", "resort", "resorts", "spa", "motel", "guesthouse", "boutique", "ex"),
    *("the", "and", "at", "by", "of", "in", "on"),
    *("de", "del", "della", "di", "du", "des", "el", "la", "le", "les", "und", "am", "zum", "zur"),
    *("otel", "hoteles", "albergo", "gasthof", "pension", "penzion"),
    *("отель", "гостиница", "спа", "и", "на"),
)
