"""The kinds of evidence, each of which proposes candidate points and describes all candidates in numbers."""
