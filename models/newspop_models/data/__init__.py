"""The arrays that models take: items, their trails of counts, and training sets."""
