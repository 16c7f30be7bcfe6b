"""Numbers keep a decimal point in every language: templates also write them into SVG,
forms and scripts.
"""
