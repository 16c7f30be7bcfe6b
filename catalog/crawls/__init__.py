"""Which addresses a crawler has been admitted to. A Django app, labelled `crawls`."""
