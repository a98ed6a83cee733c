"""Tremor in Hz and cm from the tracks of a hand, and its rating."""
