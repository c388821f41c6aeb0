"""Knowledge tracers: a student's history as a state."""
