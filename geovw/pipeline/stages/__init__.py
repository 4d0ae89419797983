"""A module for each rule, whose `run(task, out)` fills the folder `out`. What it imports is that rule's code."""
