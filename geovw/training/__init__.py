"""Fitting what ranks the cells: one Vowpal Wabbit model a parent, or word counts."""
