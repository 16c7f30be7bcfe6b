"""Domain knowledge on top of the any-table matcher. Each subclasses `base.Domain`."""
