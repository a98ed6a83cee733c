"""The report and the page of each recording: figures, sections and templates."""
