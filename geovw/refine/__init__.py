"""From ranked cells to an answer: candidates, evidence about them, their blend, and how sure it is."""
