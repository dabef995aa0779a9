"""Running a command so that it can change the project and nothing else, and sees no secret."""
