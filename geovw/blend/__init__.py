"""From described candidates to an answer: their mixture, the choice of point, and how sure it is."""
