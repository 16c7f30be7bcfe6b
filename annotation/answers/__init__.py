"""Judgements: keeping them, binding them, taking them back, and a lead's rulings.

A verdict is never changed or deleted, only retracted or superseded. It is checked
against the decisions that hold in the transaction that stores it, under the dataset's
lock, so two contradictory answers can never both bind.
"""
