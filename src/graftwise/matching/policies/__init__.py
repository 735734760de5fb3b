"""Who is offered an organ, as functions of arrays. Nothing here knows of files or sentences.

`allocation` takes the donors in turn, and hands a `shortlist` of the eligible to a policy. The
policy gives an order, and a code for what decided each place. `ordering` holds the policies and
their table, and `names` their spellings; `published_rule` is the choice of Briceño et al. (2014).

Each decision is written once, in `decisions`. For a replay, a policy is a `rule`, whose `kernels`
compile those same functions, and the `programs` that formulas become.
"""
