"""The MDS-UPDRS and its motor tasks, and readers of PPMI, AMP-PD and questionnaire tables."""
