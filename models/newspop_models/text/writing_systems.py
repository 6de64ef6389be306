"""What the tokenisers share. It imports nothing, so that using it does not wait for numba."""

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
"""The scripts that put no space between words, as the inside of a `regex` character class."""
