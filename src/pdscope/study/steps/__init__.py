"""The steps of each analysis. They import heavy libraries only inside `run`, so that planning is quick."""
