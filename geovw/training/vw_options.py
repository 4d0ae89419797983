"""The further options that a user may give VW. The Snakefile imports this, so it must stay light.

geovw decodes the weights itself, as one logistic regression for each child on the features as they were written. So an
option may change how the weights are found, and nothing else. Interactions, hashing, other losses and reductions, and
options that name files are all refused.
"""

from geovw.errors import GeovwError

# For each optimizer: its options, and whether each takes a number.
_ALLOWED = {
    "bfgs": {"--termination": True, "--hessian_on": False},
    "online": {
        **dict.fromkeys(("--l1", "--l2", "--power_t", "--initial_t", "--decay_learning_rate"), True),
        **dict.fromkeys(("--ftrl_alpha", "--ftrl_beta", "--random_seed"), True),
        **dict.fromkeys(("--adaptive", "--normalized", "--invariant", "--sgd", "--ftrl", "--coin", "--pistol"), False),
    },
}
UPDATE_RULES = {"--adaptive", "--sgd", "--ftrl", "--coin", "--pistol"}


def extra_arguments(typed: str, optimizer: str, where: str = "settings") -> list[str]:
    """The words of the setting `vw_arguments`, once they are known to leave a model that geovw can decode.

    >>> extra_arguments("--l1=1e-7 --normalized", "online")
    ['--l1', '1e-7', '--normalized']
    """
    arguments, allowed = typed.replace("=", " ").split(), _ALLOWED[optimizer]
    words = iter(arguments)
    for option in words:
        if option not in allowed:
            raise GeovwError(
                f"{where}: vw_arguments cannot have {option!r} with the optimizer {optimizer}: geovw sets it, or could "
                f"not decode the model. Choose from: {', '.join(allowed)}."
            )
        if allowed[option]:
            try:
                float(next(words, ""))
            except ValueError:
                raise GeovwError(f"{where}: in vw_arguments, {option} needs a number.") from None
    return arguments
