"""The analyses: data in, typed statistics out. They know nothing of a study's folders, keys or HTML."""
