"""From a student's attempts at one exercise, predict whether they will solve the next."""
