"""`run`: starts the user's script, unedited, in the environment that its project was written for."""
