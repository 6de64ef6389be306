"""Splitting text into words, and hashing them.

- `hashing`: the default models' tokeniser, which their explanations use too.
- `writing_systems`: the scripts that are written without spaces.

Each paper has the tokeniser that its features call for. So has `duplicates`, which must keep "2.5" and "U.S." whole.
"""
