"""Shares and posts from Bluesky.

`source` ties the steps together. `jetstream` reads frames, and `events` parses them. `sites` says which links count,
`shares` remembers who shared them, and `counting` makes the increments.
"""
