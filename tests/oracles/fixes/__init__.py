"""Random projects that must print the same before and after every fix."""
