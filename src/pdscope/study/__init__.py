"""A study: its settings, its steps and the store of their products. Only this layer knows its folders."""
