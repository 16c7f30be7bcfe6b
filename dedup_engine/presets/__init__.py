"""Domain knowledge on top of the any-table matcher. Nothing is imported here, since pages load the light modules."""
