"""`--init`: the questions that lead to a config, apart from how they are drawn."""
