"""Paper 3: Pinto et al., on the journalistic relevance of social media posts.

- `two_layer`: the paper's best model. Start here.
- `tagging`, `features`: a post's tokens and tags, and the features made of them.
- `pipeline`: one of the ways in `selection`, scaling, PCA, and one of the `classifiers`.
- `validation`: cross-validation of the models in the paper's tables.
"""
