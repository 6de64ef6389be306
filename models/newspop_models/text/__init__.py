"""Splitting text into words, and hashing them."""
