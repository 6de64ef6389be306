"""Paper 1: Moniz and Torgo's method for predicting highly popular news.

- `recipe`: a whole model, such as `mars+under`. Start here.
- `features`: its features. `words` has their tokeniser, stop words and sentiment.
- `learners`: the SVM and the random forest.
- `baselines`: newest first, the source's average, and a constant.
- `hits`: our own metrics of whether hits are found.
"""
