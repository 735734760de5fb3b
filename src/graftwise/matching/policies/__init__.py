"""Who is offered an organ, as functions of arrays. Nothing here knows of files or sentences.

`allocation` takes the donors in turn, and hands a `shortlist` of the eligible to a policy. The
policy gives an order, and a code for what decided each place. `ordering` holds the policies and
their table; `published_rule` is the choice of Briceño et al. (2014), on which two of them build.
"""
