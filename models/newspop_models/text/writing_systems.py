"""What the tokenisers share. It imports nothing, so that folding does not wait for scikit-learn."""

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
"""The scripts that put no space between words, as the inside of a `regex` character class."""
