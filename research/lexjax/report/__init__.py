"""Tables, plots and pages from Records, and maps of words."""
