"""From the `policies` of a simulation to what its replays take::

    policies = define(settings.policies, history, folder)  # once: it refuses what cannot be used
    refits = BenefitRefits.of(design, horizon, seed)  # once, if any policy `needs_benefit`
    prepared = prepare(policies, history, fold, weights, seed, tables, refits)  # for each refit

`definitions` has the first, and `rules` the others. `values` holds what a policy may know at an
offer. `formulas` compiles a user's formula, `graft_model` fits the published rule's model to the
registry, and `given_models` consults a model from a file. `benefit_columns` checks that setting.
"""
