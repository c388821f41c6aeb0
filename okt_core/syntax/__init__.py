"""Source text as tokens and as one neutral tree."""
