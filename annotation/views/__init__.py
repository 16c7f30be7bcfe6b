"""The pages for labelling, correcting and adjudicating."""
