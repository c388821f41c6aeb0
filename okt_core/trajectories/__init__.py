"""Success on the next exercise, from the attempts at this one."""
